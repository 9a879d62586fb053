// RUN: schedule --noalias tile(["i", "j"], [4, 3])
func.func @f(%A: memref<12x12xi32>, %B: memref<12x12xi32>) {
  affine.for %i_outer = 0 to 2 {
    affine.for %j_outer = 0 to 2 {
      affine.for %i_inner = 0 to 4 {
        affine.for %j_inner = 0 to 3 {
          %i = affine.apply affine_map<(d0, d1) -> (d0 * 4 + d1)>(%i_outer, %i_inner)
          %j = affine.apply affine_map<(d0, d1) -> (d0 * 3 + d1)>(%j_outer, %j_inner)
          %v = affine.load %B[%j, %i] : memref<12x12xi32>  // read
          affine.store %v, %A[%i, %j] : memref<12x12xi32>
        } {unroll = 2 : i32, loop_name = "j_inner"}
      } {unroll = 2 : i32, loop_name = "i_inner"}
    } {loop_name = "j_outer"}
  } {loop_name = "i_outer"}
  // The inner loop.
  return
}
