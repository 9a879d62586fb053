// RUN: schedule --noalias tile("rows", 2)
func.func @f(%a: memref<32xi32>, %x: i32) {
  // Before the loop.
  %stage = hcl.create_op_handle "stage"
  %rows = hcl.create_loop_handle %stage, "rows"
  affine.for %rows_outer = 0 to 2 {
    affine.for %rows_inner = 0 to 2 {
      %i = affine.apply affine_map<(d0, d1) -> (d0 * 2 + d1)>(%rows_outer, %rows_inner)
      // Add x to each element.
      %v = affine.load %a[%i] : memref<32xi32>
      %w = arith.addi %v, %x : i32  // the sum
      affine.store %w, %a[%i] : memref<32xi32>
    } {loop_name = "rows_inner", pipeline_ii = 1 : i32}
  } {loop_name = "rows_outer", op_name = "stage"}
  return
}
