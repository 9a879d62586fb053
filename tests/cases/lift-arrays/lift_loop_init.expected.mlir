// RUN: opt --passes lift-arrays
// A loop nest zeroes the matrix and a second loop overwrites its diagonal, all before any read.
// The matrix must become a constant holding the last value stored to each element.
// EXPECT: memref.alloca <= 0
func.func @kernel(%A: memref<3xi32>, %n: index) {
  %T = memref.get_global @__table_07502575 : memref<3x3xi32>
  affine.for %j = 0 to 3 {
    %v = affine.load %T[symbol(%n) mod 3, %j] : memref<3x3xi32>
    affine.store %v, %A[%j] : memref<3xi32>
  }
  return
}
memref.global "private" constant @__table_07502575 : memref<3x3xi32> = dense<[[7, 0, 0], [0, 7, 0], [0, 0, 7]]>
