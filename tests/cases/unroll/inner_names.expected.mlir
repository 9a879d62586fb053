// RUN: schedule --noalias unroll("i", 2)
func.func @f(%A: memref<12x12xi32>, %B: memref<12x12xi32>) {
  affine.for %i = 0 to 8 step 2 {
    // The inner loop.
    // read
    // The inner loop.
    affine.for %j = 0 to 6 {
      %v = affine.load %B[%j, %i] : memref<12x12xi32>  // read
      affine.store %v, %A[%i, %j] : memref<12x12xi32>
    } {loop_name = "rows", op_name = "stage"}
    %i_0 = affine.apply affine_map<(d0) -> (d0 + 1)>(%i)
    affine.for %j = 0 to 6 {
      %v = affine.load %B[%j, %i_0] : memref<12x12xi32>  // read
      affine.store %v, %A[%i_0, %j] : memref<12x12xi32>
    } {loop_name = "rows_1", op_name = "stage_1"}
  }
  return
}
