// RUN: schedule --noalias unroll("j")
func.func @f(%A: memref<12x12xi32>, %B: memref<12x12xi32>) {
  affine.for %i = 0 to 3 {
    // The inner loop.
    affine.for %j = 0 to affine_map<(i) -> (i + 1)>(%i) {
      %v = affine.load %B[%j, %i] : memref<12x12xi32>  // read
      affine.store %v, %A[%i, %j] : memref<12x12xi32>
    }
  }
  return
}
