// RUN: schedule --noalias interchange("i", "j")
func.func @f(%A: memref<12x12xi32>, %B: memref<12x12xi32>, %n: index) {
  affine.for %j = 0 to %n {
    affine.for %i = affine_map<(d0) -> (d0)>(%j) to %n {
      %v = affine.load %B[%j, %i] : memref<12x12xi32>  // read
      affine.store %v, %A[%i, %j] : memref<12x12xi32>
    }
  }
  // The inner loop.
  return
}
