// RUN: schedule --noalias tile("i", 2)
func.func @f(%a: memref<32xi32>, %x: i32) {
  affine.for %i_outer = 0 to 4 {
    affine.for %i_inner = 0 to 2 {
      affine.if affine_set<(d0, d1) : (d0 * -6 - d1 * 3 + 18 >= 0)>(%i_outer, %i_inner) {
        %i = affine.apply affine_map<(d0, d1) -> (d0 * 6 + d1 * 3 + 1)>(%i_outer, %i_inner)
        // Add x to each element.
        %v = affine.load %a[%i] : memref<32xi32>
        %w = arith.addi %v, %x : i32  // the sum
        affine.store %w, %a[%i] : memref<32xi32>
      }
    } {loop_name = "i_inner"}
  } {loop_name = "i_outer"}
  // Before the loop.
  return
}
