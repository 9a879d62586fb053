// RUN: schedule tile("i", 4)
// The step between tiles would not fit 64 bits.
func.func @f(%o: memref<4xi32>) {
  %k = arith.constant 1 : i32
  affine.for %i = 0 to 4611686018427387905 step 2305843009213693952 {
    %x = affine.load %o[0] : memref<4xi32>
    %y = arith.addi %x, %k : i32
    affine.store %y, %o[0] : memref<4xi32>
  }
  return
}
