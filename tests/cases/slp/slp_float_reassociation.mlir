// RUN: opt --passes slp --noalias
// Even lanes compute (a + big) + minus and odd lanes (big + minus) + a, where minus = -big.
// Float addition is not associative, so operands must not move between the two adds of a lane.
// EXPECT: vector_ops >= 1
func.func @kernel(%A: memref<4xf32>, %C: memref<4xf32>) {
  %big = arith.constant 1.0e20 : f32
  %minus = arith.constant -1.0e20 : f32
  %a0 = affine.load %A[0] : memref<4xf32>
  %t0 = arith.addf %a0, %big : f32
  %s0 = arith.addf %t0, %minus : f32
  %a1 = affine.load %A[1] : memref<4xf32>
  %t1 = arith.addf %big, %minus : f32
  %s1 = arith.addf %t1, %a1 : f32
  %a2 = affine.load %A[2] : memref<4xf32>
  %t2 = arith.addf %a2, %big : f32
  %s2 = arith.addf %t2, %minus : f32
  %a3 = affine.load %A[3] : memref<4xf32>
  %t3 = arith.addf %big, %minus : f32
  %s3 = arith.addf %t3, %a3 : f32
  affine.store %s0, %C[0] : memref<4xf32>
  affine.store %s1, %C[1] : memref<4xf32>
  affine.store %s2, %C[2] : memref<4xf32>
  affine.store %s3, %C[3] : memref<4xf32>
  return
}
