// RUN: opt --passes lift-arrays
// A loop nest zeroes the matrix and a second loop overwrites its diagonal, all before any read.
// The matrix must become a constant holding the last value stored to each element.
// EXPECT: memref.alloca <= 0
func.func @kernel(%A: memref<3xi32>, %n: index) {
  %zero = arith.constant 0 : i32
  %seven = arith.constant 7 : i32
  %T = memref.alloca() : memref<3x3xi32>
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to 3 {
      affine.store %zero, %T[%i, %j] : memref<3x3xi32>
    }
  }
  affine.for %i = 0 to 3 {
    affine.store %seven, %T[%i, %i] : memref<3x3xi32>
  }
  affine.for %j = 0 to 3 {
    %v = affine.load %T[symbol(%n) mod 3, %j] : memref<3x3xi32>
    affine.store %v, %A[%j] : memref<3xi32>
  }
  return
}
