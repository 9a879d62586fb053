// RUN: opt --passes slp --noalias
// The vector constant keeps the attributes of its lanes.
func.func @f(%a: memref<2xi8>, %b: memref<2xi8>) {
  %v = affine.vector_load %a[0] {unsigned} : memref<2xi8>, vector<2xi8>
  %v_0 = arith.constant {unsigned} dense<[-56, -55]> : vector<2xi8>
  %v_1 = arith.addi %v, %v_0 {unsigned} : vector<2xi8>
  affine.vector_store %v_1, %b[0] {unsigned} : memref<2xi8>, vector<2xi8>
  return
}
