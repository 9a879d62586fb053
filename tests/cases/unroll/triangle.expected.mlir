// RUN: schedule --noalias unroll("j")
func.func @f(%A: memref<12x12xi32>, %B: memref<12x12xi32>) {
  affine.for %i = 0 to 3 {
    %j = affine.apply affine_map<() -> (0)>()
    %v = affine.load %B[%j, %i] : memref<12x12xi32>  // read
    affine.store %v, %A[%i, %j] : memref<12x12xi32>
    affine.if affine_set<(d0) : (d0 - 1 >= 0)>(%i) {
      %j_0 = affine.apply affine_map<() -> (1)>()
      %v_0 = affine.load %B[%j_0, %i] : memref<12x12xi32>  // read
      affine.store %v_0, %A[%i, %j_0] : memref<12x12xi32>
    }
    affine.if affine_set<(d0) : (d0 - 2 >= 0)>(%i) {
      %j_1 = affine.apply affine_map<() -> (2)>()
      %v_1 = affine.load %B[%j_1, %i] : memref<12x12xi32>  // read
      affine.store %v_1, %A[%i, %j_1] : memref<12x12xi32>
    }
    // The inner loop.
    // read
  }
  return
}
