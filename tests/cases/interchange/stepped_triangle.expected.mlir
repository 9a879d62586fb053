// RUN: schedule --noalias interchange("i", "j")
func.func @f(%A: memref<12x12xi32>, %B: memref<12x12xi32>) {
  affine.for %j = 0 to 8 {
    affine.for %i = 0 to affine_map<(d0) -> (d0 + 1)>(%j) {
      affine.if affine_set<(d0, d1) : ((d0 - d1) mod 2 == 0)>(%j, %i) {
        %v = affine.load %B[%j, %i] : memref<12x12xi32>  // read
        affine.store %v, %A[%i, %j] : memref<12x12xi32>
      }
    }
  }
  // The inner loop.
  return
}
