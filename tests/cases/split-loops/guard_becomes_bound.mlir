// RUN: opt --passes split-loops
func.func @f(%A: memref<12x12xi32>, %x: i32) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      affine.if affine_set<(i, j) : (i - j >= 0)>(%i, %j) {
        affine.store %x, %A[%i, %j] : memref<12x12xi32>
      }
    }
  }
  return
}
