// RUN: opt --passes slp
// Expect: 4 lanes, no shuffles; fastmath allows reassociation.
func.func @kernel(%A: memref<4xf64> {llvm.noalias}, %B: memref<4xf64> {llvm.noalias}, %C: memref<4xf64> {llvm.noalias}, %D: memref<4xf64> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  // A[0] = (B[0] + C[0]) + D[0]
  // A[1] = (D[1] + B[1]) + C[1]
  // A[2] = (C[2] + D[2]) + B[2]
  // A[3] = B[3] + (D[3] + C[3])
  %v = vector.load %B[%c0] : memref<4xf64>, vector<4xf64>
  %v_0 = vector.load %C[%c0] : memref<4xf64>, vector<4xf64>
  %v_1 = vector.load %D[%c0] : memref<4xf64>, vector<4xf64>
  %v_2 = arith.addf %v, %v_0 fastmath<nsz,reassoc> : vector<4xf64>
  %v_3 = arith.addf %v_2, %v_1 fastmath<nsz,reassoc> : vector<4xf64>
  vector.store %v_3, %A[%c0] : memref<4xf64>, vector<4xf64>
  return
}
