// RUN: opt --passes split-loops
// EXPECT: affine.load == 2
func.func @pops(%q: memref<4xi32, "stream:4">, %o: memref<8xi32>) {
  affine.for %i = 0 to 4 {
    %v = affine.load %q[0] : memref<4xi32, "stream:4">
  }
  affine.for %i = 4 to 8 {
    %v = affine.load %q[0] : memref<4xi32, "stream:4">
    affine.store %v, %o[%i] : memref<8xi32>
  }
  return
}
