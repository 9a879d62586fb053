// RUN: opt --passes split-loops
func.func @f(%A: memref<12x12xi32>, %B: memref<12x12xi32>, %x: i32) {
  affine.parallel (%i) = (0) to (3) {
    affine.parallel (%j) = (0) to (6) {
      affine.store %x, %A[%i, %j] : memref<12x12xi32>
    }
  }
  affine.parallel (%i) = (3) to (8) {
    affine.parallel (%j) = (0) to (6) {
      affine.store %x, %B[%i, %j] : memref<12x12xi32>
      affine.store %x, %A[%i, %j] : memref<12x12xi32>
    }
  }
  return
}
