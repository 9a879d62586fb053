// RUN: schedule --noalias tile("i", 4)
func.func @f(%a: memref<32xi32>, %n: index, %x: i32) {
  affine.for %i_outer = max affine_map<()[s0] -> (s0 - 4, 0)>()[%n] to min affine_map<()[s0] -> (s0, 9)>()[%n] step 4 {
    affine.for %i_inner = 0 to 4 {
      affine.if affine_set<(d0, d1)[s0] : (-d0 - d1 + s0 - 1 >= 0, -d0 - d1 + 8 >= 0)>(%i_outer, %i_inner)[%n] {
        %i = affine.apply affine_map<(d0, d1) -> (d0 + d1)>(%i_outer, %i_inner)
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
