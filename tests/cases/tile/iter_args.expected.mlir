// RUN: schedule --noalias tile("i", 4)
func.func @f(%a: memref<32xi32>, %x: i32) -> i32 {
  %0 = affine.for %i_outer = 0 to 2 iter_args(%carried = %x) -> (i32) {
    %0 = affine.for %i_inner = 0 to 4 iter_args(%carried_0 = %carried) -> (i32) {
      %0 = affine.if affine_set<(d0, d1) : (d0 * -4 - d1 + 6 >= 0)>(%i_outer, %i_inner) -> i32 {
        %i = affine.apply affine_map<(d0, d1) -> (d0 * 4 + d1)>(%i_outer, %i_inner)
        %v = affine.load %a[%i] : memref<32xi32>
        %t = arith.addi %carried_0, %v : i32
        affine.yield %t : i32
      } else {
        affine.yield %carried_0 : i32
      }
      affine.yield %0 : i32
    } {loop_name = "i_inner"}
    affine.yield %0 : i32
  } {loop_name = "i_outer"}
  return %0 : i32
}
