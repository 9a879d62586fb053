// RUN: opt --passes simplify-affine
func.func @f(%A: memref<12x12xi32>, %B: memref<12x12xi32>) {
  affine.for %i = 0 to 12 step 4 {
    // The inner loop.
    affine.for %j = affine_map<(t) -> (t)>(%i) to affine_map<(t) -> (t + 4)>(%i) {
      %v = affine.load %B[%j - %i, %j floordiv 4] : memref<12x12xi32>  // read
      affine.store %v, %A[%i, %j] : memref<12x12xi32>
    }
  }
  return
}
