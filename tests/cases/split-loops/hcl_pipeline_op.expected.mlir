// RUN: opt --passes split-loops
func.func @f(%a: memref<32xi32>, %b: memref<32xi32>, %x: i32) {
  %stage = hcl.create_op_handle "stage"
  %rows = hcl.create_loop_handle %stage, "rows"
  affine.for %i = 0 to 8 {
    // Only some iterations write b.
    affine.if affine_set<(i) : (i - 3 >= 0)>(%i) {
      affine.store %x, %b[%i] : memref<32xi32>
    }
    affine.store %x, %a[%i] : memref<32xi32>  // every iteration
  } {loop_name = "rows", op_name = "stage"}
  hcl.pipeline(%rows, 1)
  return
}
