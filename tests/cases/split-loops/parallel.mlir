// RUN: opt --passes split-loops
func.func @f(%A: memref<12x12xi32>, %B: memref<12x12xi32>, %x: i32) {
  affine.parallel (%i, %j) = (0, 0) to (8, 6) {
    affine.if affine_set<(i) : (i - 3 >= 0)>(%i) {
      affine.store %x, %B[%i, %j] : memref<12x12xi32>
    }
    affine.store %x, %A[%i, %j] : memref<12x12xi32>
  }
  return
}
