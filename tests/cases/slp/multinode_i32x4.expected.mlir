// RUN: opt --passes slp
// Expect: 4 lanes, no shuffles, once the whole chain of andi is reordered as one multi-node.
func.func @kernel(%A: memref<4xi32> {llvm.noalias}, %B: memref<4xi32> {llvm.noalias}, %C: memref<4xi32> {llvm.noalias}, %D: memref<4xi32> {llvm.noalias}, %E: memref<4xi32> {llvm.noalias}, %F: memref<4xi32> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  // A[0] = (B[0] & (C[0] + D[0])) & (E[0] + F[0])
  // A[1] = ((E[1] + F[1]) & (C[1] + D[1])) & B[1]
  // A[2] = ((D[2] + C[2]) & B[2]) & (F[2] + E[2])
  // A[3] = (B[3] & (E[3] + F[3])) & (D[3] + C[3])
  %v = vector.load %B[%c0] : memref<4xi32>, vector<4xi32>
  %v_0 = vector.load %C[%c0] : memref<4xi32>, vector<4xi32>
  %v_1 = vector.load %D[%c0] : memref<4xi32>, vector<4xi32>
  %v_2 = arith.addi %v_0, %v_1 : vector<4xi32>
  %v_3 = vector.load %E[%c0] : memref<4xi32>, vector<4xi32>
  %v_4 = vector.load %F[%c0] : memref<4xi32>, vector<4xi32>
  %v_5 = arith.addi %v_3, %v_4 : vector<4xi32>
  %v_6 = arith.andi %v, %v_2 : vector<4xi32>
  %v_7 = arith.andi %v_6, %v_5 : vector<4xi32>
  vector.store %v_7, %A[%c0] : memref<4xi32>, vector<4xi32>
  return
}
