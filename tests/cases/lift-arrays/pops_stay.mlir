// RUN: opt --passes lift-arrays
// EXPECT: affine.load == 1
func.func @pops(%q: memref<4xi32, "stream:4">, %n: index) -> i32 {
  %t = memref.alloca() : memref<4xi32>
  %c = arith.constant 1 : i32
  affine.for %i = 0 to 4 {
    %v = affine.load %q[0] : memref<4xi32, "stream:4">
    affine.store %c, %t[%i] : memref<4xi32>
  }
  %r = memref.load %t[%n] : memref<4xi32>
  return %r : i32
}
