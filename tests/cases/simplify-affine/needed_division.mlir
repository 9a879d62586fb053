// RUN: opt --passes simplify-affine
func.func @f(%A: memref<12x12xi32>, %B: memref<12x12xi32>) {
  affine.for %i = 0 to 8 {
    // The inner loop.
    affine.for %j = 0 to 6 {
      %v = affine.load %B[%i floordiv 3, %j mod 4] : memref<12x12xi32>  // read
      affine.store %v, %A[%i, %j] : memref<12x12xi32>
    }
  }
  return
}
