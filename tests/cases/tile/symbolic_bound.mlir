// RUN: schedule --noalias tile(["i", "j"], 4)
func.func @f(%A: memref<12x12xi32>, %B: memref<12x12xi32>, %n: index) {
  affine.for %i = 0 to %n {
    // The inner loop.
    affine.for %j = 0 to %n {
      %v = affine.load %B[%j, %i] : memref<12x12xi32>  // read
      affine.store %v, %A[%i, %j] : memref<12x12xi32>
    }
  }
  return
}
