// RUN: opt --passes slp
// Trap: addf without fastmath must not be reassociated; blend the loads instead.
func.func @kernel(%A: memref<4xf64> {llvm.noalias}, %B: memref<4xf64> {llvm.noalias}, %C: memref<4xf64> {llvm.noalias}, %D: memref<4xf64> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  // A[0] = (B[0] + C[0]) + D[0]
  // A[1] = (D[1] + B[1]) + C[1]
  // A[2] = (C[2] + D[2]) + B[2]
  // A[3] = B[3] + (D[3] + C[3])
  %v = vector.load %B[%c0] : memref<4xf64>, vector<4xf64>
  %v_0 = vector.load %C[%c0] : memref<4xf64>, vector<4xf64>
  %v_1 = vector.shuffle %v, %v_0 [0, 1, 6, 7] : vector<4xf64>, vector<4xf64>
  %v_2 = vector.load %D[%c0] : memref<4xf64>, vector<4xf64>
  %v_3 = vector.shuffle %v_0, %v_2 [0, 5, 6, 7] : vector<4xf64>, vector<4xf64>
  %v_4 = arith.addf %v_1, %v_3 : vector<4xf64>
  %v_5 = vector.shuffle %v_2, %v_0 [0, 5, 2, 3] : vector<4xf64>, vector<4xf64>
  %v_6 = vector.shuffle %v_5, %v [0, 1, 6, 7] : vector<4xf64>, vector<4xf64>
  %v_7 = arith.addf %v_4, %v_6 : vector<4xf64>
  vector.store %v_7, %A[%c0] : memref<4xf64>, vector<4xf64>
  return
}
