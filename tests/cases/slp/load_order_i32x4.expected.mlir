// RUN: opt --passes slp
// Expect: 4 lanes, no shuffles; both operands are shifts, so only look-ahead to the loads finds the order.
func.func @kernel(%A: memref<4xi32> {llvm.noalias}, %B: memref<4xi32> {llvm.noalias}, %C: memref<4xi32> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  // A[0] = (B[0] << 1) & (C[0] << 2)
  // A[1] = (C[1] << 3) & (B[1] << 4)
  // A[2] = (B[2] << 1) & (C[2] << 2)
  // A[3] = (C[3] << 3) & (B[3] << 4)
  %v = vector.load %B[%c0] : memref<4xi32>, vector<4xi32>
  %v_0 = arith.constant dense<[1, 4, 1, 4]> : vector<4xi32>
  %v_1 = arith.shli %v, %v_0 : vector<4xi32>
  %v_2 = vector.load %C[%c0] : memref<4xi32>, vector<4xi32>
  %v_3 = arith.constant dense<[2, 3, 2, 3]> : vector<4xi32>
  %v_4 = arith.shli %v_2, %v_3 : vector<4xi32>
  %v_5 = arith.andi %v_1, %v_4 : vector<4xi32>
  vector.store %v_5, %A[%c0] : memref<4xi32>, vector<4xi32>
  return
}
