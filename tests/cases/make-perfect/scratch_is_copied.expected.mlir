// RUN: schedule make_perfect("i")
// A copy reads the array, and does not keep it.
func.func @f(%o: memref<4xi32>, %x: i32) {
  %row = memref.alloca() : memref<4xi32>
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 4 { affine.store %x, %row[%j] : memref<4xi32>
      affine.if affine_set<(d0) : (d0 - 3 == 0)>(%j) {
        memref.copy %row, %o : memref<4xi32> to memref<4xi32>
      }
    }
  }
  return
}
