// RUN: opt --passes slp --noalias
// The lanes appear out of order and each stores before the next loads, but none reads what
// another writes. The loop body must be vectorised.
// EXPECT: vector_ops >= 1
func.func @kernel(%A: memref<12xf32>, %B: memref<12xf32>) {
  affine.for %i = 0 to 12 step 4 {
    %v = affine.vector_load %A[%i] : memref<12xf32>, vector<4xf32>
    %v_0 = affine.vector_load %B[%i] : memref<12xf32>, vector<4xf32>
    %v_1 = arith.mulf %v, %v_0 : vector<4xf32>
    affine.vector_store %v_1, %A[%i] : memref<12xf32>, vector<4xf32>
  }
  return
}
