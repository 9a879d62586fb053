// RUN: schedule --noalias unroll("rows")
func.func @f(%a: memref<32xi32>, %x: i32) {
  // Before the loop.
  %stage = hcl.create_op_handle "stage"
  %rows = hcl.create_loop_handle %stage, "rows"
  %i = affine.apply affine_map<() -> (0)>()
  // Add x to each element.
  %v = affine.load %a[%i] : memref<32xi32>
  %w = arith.addi %v, %x : i32  // the sum
  affine.store %w, %a[%i] : memref<32xi32>
  %i_0 = affine.apply affine_map<() -> (1)>()
  %v_0 = affine.load %a[%i_0] : memref<32xi32>
  %w_0 = arith.addi %v_0, %x : i32  // the sum
  affine.store %w_0, %a[%i_0] : memref<32xi32>
  // Add x to each element.
  // the sum
  return
}
