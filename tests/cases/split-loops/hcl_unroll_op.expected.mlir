// RUN: opt --passes split-loops
func.func @f(%a: memref<32xi32>, %b: memref<32xi32>, %x: i32) {
  %stage = hcl.create_op_handle "stage"
  %rows = hcl.create_loop_handle %stage, "rows"
  affine.for %i = 0 to 3 {
    // Only some iterations write b.
    affine.store %x, %a[%i] : memref<32xi32>  // every iteration
  } {loop_name = "rows_1", op_name = "stage_1", unroll = 2 : i32}
  affine.for %i = 3 to 8 {
    // Only some iterations write b.
    affine.store %x, %b[%i] : memref<32xi32>
    affine.store %x, %a[%i] : memref<32xi32>  // every iteration
  } {loop_name = "rows", op_name = "stage"}
  hcl.unroll(%rows, 2)
  return
}
