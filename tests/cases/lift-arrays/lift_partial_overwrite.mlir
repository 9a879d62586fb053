// RUN: opt --passes lift-arrays
// Every stored value is a constant, but the second loop covers only the first min(n, 4) elements
// and may not run at all. No single constant table describes the array.
// EXPECT: memref.alloca >= 1
func.func @kernel(%A: memref<4xi32>, %n: index) {
  %a = arith.constant 101 : i32
  %b = arith.constant 202 : i32
  %T = memref.alloca() : memref<4xi32>
  affine.for %i = 0 to 4 {
    affine.store %a, %T[%i] : memref<4xi32>
  }
  affine.for %i = 0 to min affine_map<()[s0] -> (s0, 4)>()[%n] {
    affine.store %b, %T[%i] : memref<4xi32>
  }
  affine.for %i = 0 to 4 {
    %v = affine.load %T[%i] : memref<4xi32>
    affine.store %v, %A[%i] : memref<4xi32>
  }
  return
}
