// RUN: opt --passes slp
// Trap: subf operands must not be swapped; blend the loads, unless scalar code is no longer.
func.func @kernel(%A: memref<2xf64> {llvm.noalias}, %B: memref<2xf64> {llvm.noalias}, %C: memref<2xf64> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  // A[0] = B[0] - C[0]
  // A[1] = C[1] - B[1]
  %v = vector.load %B[%c0] : memref<2xf64>, vector<2xf64>
  %v_0 = vector.load %C[%c0] : memref<2xf64>, vector<2xf64>
  %v_1 = vector.shuffle %v, %v_0 [0, 3] : vector<2xf64>, vector<2xf64>
  %v_2 = vector.shuffle %v_0, %v [0, 3] : vector<2xf64>, vector<2xf64>
  %v_3 = arith.subf %v_1, %v_2 : vector<2xf64>
  vector.store %v_3, %A[%c0] : memref<2xf64>, vector<2xf64>
  return
}
