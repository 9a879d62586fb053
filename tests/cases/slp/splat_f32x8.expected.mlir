// RUN: opt --passes slp
// Expect: 8 lanes, one broadcast of %s, no other shuffles.
func.func @kernel(%A: memref<8xf32> {llvm.noalias}, %B: memref<8xf32> {llvm.noalias}, %C: memref<8xf32> {llvm.noalias}, %s: f32) {
  %c0 = arith.constant 0 : index
  // A[0] = s * B[0] + C[0]
  // A[1] = C[1] + B[1] * s
  // A[2] = B[2] * s + C[2]
  // A[3] = C[3] + s * B[3]
  // A[4] = s * B[4] + C[4]
  // A[5] = C[5] + B[5] * s
  // A[6] = B[6] * s + C[6]
  // A[7] = C[7] + s * B[7]
  %v = vector.broadcast %s : f32 to vector<8xf32>
  %v_0 = vector.load %B[%c0] : memref<8xf32>, vector<8xf32>
  %v_1 = arith.mulf %v, %v_0 : vector<8xf32>
  %v_2 = vector.load %C[%c0] : memref<8xf32>, vector<8xf32>
  %v_3 = arith.addf %v_1, %v_2 : vector<8xf32>
  vector.store %v_3, %A[%c0] : memref<8xf32>, vector<8xf32>
  return
}
