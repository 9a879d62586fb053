// RUN: schedule --noalias interchange("i", "j")
func.func @f(%A: memref<12x12xi32>, %B: memref<12x12xi32>) {
  affine.for %i = 0 to 8 {
    // The inner loop.
    affine.for %j = 0 to 6 {
      %v = affine.load %B[%j, %i] : memref<12x12xi32>  // read
      affine.store %v, %A[%i, %j] : memref<12x12xi32>
    }
  } {my.note = "keep"}
  return
}
