// RUN: opt --passes slp --noalias
// The first rewrite erases the first load of element 4, and its subscript.
func.func @f(%a: memref<32xf32>, %b: memref<2xf32>, %c: memref<2xf32>) {
  %h = arith.constant 3 : index
  %v = vector.load %a[%h] : memref<32xf32>, vector<2xf32>
  affine.vector_store %v, %b[0] : memref<2xf32>, vector<2xf32>
  %v_0 = affine.vector_load %a[4] : memref<32xf32>, vector<2xf32>
  affine.vector_store %v_0, %c[0] : memref<2xf32>, vector<2xf32>
  return
}
