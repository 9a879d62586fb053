// RUN: opt --passes slp --noalias
// A flag in generic spelling is valid only in the dictionary.
func.func @f(%a: memref<2xf64>, %b: memref<2xf32>) {
  %v = affine.vector_load %a[0] : memref<2xf64>, vector<2xf64>
  %v_0 = arith.truncf %v {roundingmode = 3 : i32} : vector<2xf64> to vector<2xf32>
  affine.vector_store %v_0, %b[0] : memref<2xf32>, vector<2xf32>
  return
}
