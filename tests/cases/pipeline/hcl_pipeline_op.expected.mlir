// RUN: schedule --noalias pipeline("rows", 2)
func.func @f(%a: memref<32xi32>, %x: i32) {
  // Before the loop.
  %stage = hcl.create_op_handle "stage"
  %rows = hcl.create_loop_handle %stage, "rows"
  affine.for %i = 0 to 4 {
    // Add x to each element.
    %v = affine.load %a[%i] : memref<32xi32>
    %w = arith.addi %v, %x : i32  // the sum
    affine.store %w, %a[%i] : memref<32xi32>
  } {loop_name = "rows", op_name = "stage", pipeline_ii = 2 : i32}
  hcl.pipeline(%rows, 1)
  return
}
