// RUN: schedule --noalias unroll("i", 2)
func.func @f(%a: memref<32xi32>, %x: i32) {
  // Before the loop.
  affine.for %i = 0 to 4 step 2 {
    // Add x to each element.
    // the sum
    // Add x to each element.
    %v = affine.load %a[%i] : memref<32xi32>
    %w = arith.addi %v, %x : i32  // the sum
    affine.store %w, %a[%i] : memref<32xi32>
    %i_0 = affine.apply affine_map<(d0) -> (d0 + 1)>(%i)
    %v_0 = affine.load %a[%i_0] : memref<32xi32>
    %w_0 = arith.addi %v_0, %x : i32  // the sum
    affine.store %w_0, %a[%i_0] : memref<32xi32>
  } {hcl.pipeline = 1 : i32}
  return
}
