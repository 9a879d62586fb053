// RUN: opt --passes slp --noalias
// The lanes appear out of order and each stores before the next loads, but none reads what
// another writes. The loop body must be vectorised.
// EXPECT: vector_ops >= 1
func.func @kernel(%A: memref<12xf32>, %B: memref<12xf32>) {
  affine.for %i = 0 to 12 step 4 {
    %a2 = affine.load %A[%i + 2] : memref<12xf32>
    %b2 = affine.load %B[%i + 2] : memref<12xf32>
    %s2 = arith.mulf %a2, %b2 : f32
    affine.store %s2, %A[%i + 2] : memref<12xf32>
    %a0 = affine.load %A[%i] : memref<12xf32>
    %b0 = affine.load %B[%i] : memref<12xf32>
    %s0 = arith.mulf %a0, %b0 : f32
    affine.store %s0, %A[%i] : memref<12xf32>
    %a3 = affine.load %A[%i + 3] : memref<12xf32>
    %b3 = affine.load %B[%i + 3] : memref<12xf32>
    %s3 = arith.mulf %a3, %b3 : f32
    affine.store %s3, %A[%i + 3] : memref<12xf32>
    %a1 = affine.load %A[%i + 1] : memref<12xf32>
    %b1 = affine.load %B[%i + 1] : memref<12xf32>
    %s1 = arith.mulf %a1, %b1 : f32
    affine.store %s1, %A[%i + 1] : memref<12xf32>
  }
  return
}
