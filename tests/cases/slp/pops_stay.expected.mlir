// RUN: opt --passes slp --noalias
// EXPECT: affine.load == 2
func.func @pops(%q: memref<4xi32, "stream:4">, %o: memref<2xi32>) {
  %a = affine.load %q[0] : memref<4xi32, "stream:4">
  %b = affine.load %q[1] : memref<4xi32, "stream:4">
  affine.store %a, %o[0] : memref<2xi32>
  affine.store %b, %o[1] : memref<2xi32>
  return
}
