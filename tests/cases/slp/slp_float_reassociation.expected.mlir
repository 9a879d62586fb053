// RUN: opt --passes slp --noalias
// Even lanes compute (a + big) + minus and odd lanes (big + minus) + a, where minus = -big.
// Float addition is not associative, so operands must not move between the two adds of a lane.
// EXPECT: vector_ops >= 1
func.func @kernel(%A: memref<4xf32>, %C: memref<4xf32>) {
  %minus = arith.constant -1.0e20 : f32
  %a0 = affine.load %A[0] : memref<4xf32>
  %a1 = affine.load %A[1] : memref<4xf32>
  %a2 = affine.load %A[2] : memref<4xf32>
  %a3 = affine.load %A[3] : memref<4xf32>
  %v = vector.from_elements %a0, %minus, %a2, %minus : vector<4xf32>
  %v_0 = arith.constant dense<1.0e+20> : vector<4xf32>
  %v_1 = arith.addf %v, %v_0 : vector<4xf32>
  %v_2 = vector.from_elements %minus, %a1, %minus, %a3 : vector<4xf32>
  %v_3 = arith.addf %v_1, %v_2 : vector<4xf32>
  affine.vector_store %v_3, %C[0] : memref<4xf32>, vector<4xf32>
  return
}
