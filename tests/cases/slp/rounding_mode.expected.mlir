// RUN: opt --passes slp --noalias
// The vector op rounds as its lanes did.
// EXPECT: toward_zero == 1
func.func @f(%a: memref<2xf64>, %b: memref<2xf32>) {
  %v = affine.vector_load %a[0] : memref<2xf64>, vector<2xf64>
  %v_0 = arith.truncf %v toward_zero : vector<2xf64> to vector<2xf32>
  affine.vector_store %v_0, %b[0] : memref<2xf32>, vector<2xf32>
  return
}
