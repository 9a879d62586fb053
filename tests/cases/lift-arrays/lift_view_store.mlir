// RUN: opt --passes lift-arrays
// Element 0 of the view is element 2 of the array. The store through the view must be kept,
// and must change element 2, not element 0.
// EXPECT: memref.alloca >= 1
func.func @kernel(%A: memref<3xi32>, %x: i32) {
  %a = arith.constant 101 : i32
  %b = arith.constant 202 : i32
  %c = arith.constant 303 : i32
  %T = memref.alloca() : memref<3xi32>
  affine.store %a, %T[0] : memref<3xi32>
  affine.store %b, %T[1] : memref<3xi32>
  affine.store %c, %T[2] : memref<3xi32>
  %V = memref.subview %T[2] [1] [1] : memref<3xi32> to memref<1xi32, strided<[1], offset: 2>>
  affine.store %x, %V[0] : memref<1xi32, strided<[1], offset: 2>>
  affine.for %i = 0 to 3 {
    %v = affine.load %T[%i] : memref<3xi32>
    affine.store %v, %A[%i] : memref<3xi32>
  }
  return
}
