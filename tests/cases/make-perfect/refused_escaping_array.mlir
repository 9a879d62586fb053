// RUN: schedule make_perfect("i")
// Each iteration's array is kept, so one array cannot serve them all.
func.func @f(%o: memref<4xi32>) {
  %rows = memref.alloca() : memref<4xmemref<4xi32>>
  affine.for %i = 0 to 4 {
    %row = memref.alloc() : memref<4xi32>
    affine.store %row, %rows[%i] : memref<4xmemref<4xi32>>
    affine.for %j = 0 to 4 {
      %v = arith.index_cast %i : index to i32
      affine.store %v, %row[%j] : memref<4xi32>
    }
  }
  affine.for %k = 0 to 4 {
    %r = affine.load %rows[%k] : memref<4xmemref<4xi32>>
    %v = affine.load %r[0] : memref<4xi32>
    affine.store %v, %o[%k] : memref<4xi32>
  }
  return
}
