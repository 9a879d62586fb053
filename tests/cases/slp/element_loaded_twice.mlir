// RUN: opt --passes slp --noalias
// The first rewrite erases the first load of element 4, and its subscript.
func.func @f(%a: memref<32xf32>, %b: memref<2xf32>, %c: memref<2xf32>) {
  %h = arith.constant 3 : index
  %i = arith.constant 4 : index
  %0 = memref.load %a[%h] : memref<32xf32>
  %1 = memref.load %a[%i] : memref<32xf32>
  affine.store %0, %b[0] : memref<2xf32>
  affine.store %1, %b[1] : memref<2xf32>
  %2 = affine.load %a[4] : memref<32xf32>
  %3 = affine.load %a[5] : memref<32xf32>
  affine.store %2, %c[0] : memref<2xf32>
  affine.store %3, %c[1] : memref<2xf32>
  return
}
