// RUN: schedule make_perfect("i")
// The callee keeps each iteration's array.
func.func private @keep(%row: memref<4xi32>, %rows: memref<4xmemref<4xi32>>, %i: index) {
  memref.store %row, %rows[%i] : memref<4xmemref<4xi32>>
  return
}
func.func @f(%rows: memref<4xmemref<4xi32>>, %x: i32) {
  affine.for %i = 0 to 4 {
    %row = memref.alloca() : memref<4xi32>
    func.call @keep(%row, %rows, %i) : (memref<4xi32>, memref<4xmemref<4xi32>>, index) -> ()
    affine.for %j = 0 to 4 {
      affine.store %x, %row[%j] : memref<4xi32>
    }
  }
  return
}
