// RUN: schedule --noalias tile("i", 4).pipeline("j").unroll("i_inner", 2)
func.func @f(%A: memref<12x12xi32>, %B: memref<12x12xi32>) {
  affine.for %i_outer = 0 to 2 {
    affine.for %i_inner = 0 to 4 step 2 {
      // read
      affine.for %j = 0 to 6 {
        %i = affine.apply affine_map<(d0, d1) -> (d0 * 4 + d1)>(%i_outer, %i_inner)
        %v = affine.load %B[%j, %i] : memref<12x12xi32>  // read
        affine.store %v, %A[%i, %j] : memref<12x12xi32>
      } {pipeline_ii = 1 : i32}
      %i_inner_0 = affine.apply affine_map<(d0) -> (d0 + 1)>(%i_inner)
      affine.for %j = 0 to 6 {
        %i = affine.apply affine_map<(d0, d1) -> (d0 * 4 + d1)>(%i_outer, %i_inner_0)
        %v = affine.load %B[%j, %i] : memref<12x12xi32>  // read
        affine.store %v, %A[%i, %j] : memref<12x12xi32>
      } {pipeline_ii = 1 : i32, loop_name = "j_1"}
    } {loop_name = "i_inner"}
  } {loop_name = "i_outer"}
  // The inner loop.
  return
}
