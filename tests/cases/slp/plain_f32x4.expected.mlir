// RUN: opt --passes slp
// Expect: 4 lanes, no reordering, no shuffles.
func.func @kernel(%A: memref<4xf32> {llvm.noalias}, %B: memref<4xf32> {llvm.noalias}, %C: memref<4xf32> {llvm.noalias}, %D: memref<4xf32> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  // A[0] = B[0] * C[0] + D[0]
  // A[1] = B[1] * C[1] + D[1]
  // A[2] = B[2] * C[2] + D[2]
  // A[3] = B[3] * C[3] + D[3]
  %v = vector.load %B[%c0] : memref<4xf32>, vector<4xf32>
  %v_0 = vector.load %C[%c0] : memref<4xf32>, vector<4xf32>
  %v_1 = arith.mulf %v, %v_0 : vector<4xf32>
  %v_2 = vector.load %D[%c0] : memref<4xf32>, vector<4xf32>
  %v_3 = arith.addf %v_1, %v_2 : vector<4xf32>
  vector.store %v_3, %A[%c0] : memref<4xf32>, vector<4xf32>
  return
}
