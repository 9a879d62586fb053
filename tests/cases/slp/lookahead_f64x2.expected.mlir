// RUN: opt --passes slp
// Expect: 2 lanes, no shuffles; operands of mulf and addf are swapped at two depths.
func.func @kernel(%A: memref<2xf64> {llvm.noalias}, %B: memref<2xf64> {llvm.noalias}, %C: memref<2xf64> {llvm.noalias}, %D: memref<2xf64> {llvm.noalias}, %E: memref<2xf64> {llvm.noalias}, %F: memref<2xf64> {llvm.noalias}, %G: memref<2xf64> {llvm.noalias}, %H: memref<2xf64> {llvm.noalias}, %I: memref<2xf64> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  // A[0] = (B[0] - C[0]) * (D[0] - E[0]) + (F[0] - G[0]) * (H[0] - I[0])
  // A[1] = (H[1] - I[1]) * (F[1] - G[1]) + (D[1] - E[1]) * (B[1] - C[1])
  %v = vector.load %B[%c0] : memref<2xf64>, vector<2xf64>
  %v_0 = vector.load %C[%c0] : memref<2xf64>, vector<2xf64>
  %v_1 = arith.subf %v, %v_0 : vector<2xf64>
  %v_2 = vector.load %D[%c0] : memref<2xf64>, vector<2xf64>
  %v_3 = vector.load %E[%c0] : memref<2xf64>, vector<2xf64>
  %v_4 = arith.subf %v_2, %v_3 : vector<2xf64>
  %v_5 = arith.mulf %v_1, %v_4 : vector<2xf64>
  %v_6 = vector.load %F[%c0] : memref<2xf64>, vector<2xf64>
  %v_7 = vector.load %G[%c0] : memref<2xf64>, vector<2xf64>
  %v_8 = arith.subf %v_6, %v_7 : vector<2xf64>
  %v_9 = vector.load %H[%c0] : memref<2xf64>, vector<2xf64>
  %v_10 = vector.load %I[%c0] : memref<2xf64>, vector<2xf64>
  %v_11 = arith.subf %v_9, %v_10 : vector<2xf64>
  %v_12 = arith.mulf %v_8, %v_11 : vector<2xf64>
  %v_13 = arith.addf %v_5, %v_12 : vector<2xf64>
  vector.store %v_13, %A[%c0] : memref<2xf64>, vector<2xf64>
  return
}
