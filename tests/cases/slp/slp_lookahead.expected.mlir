// RUN: opt --passes slp --noalias
// Every lane is a * b + c * d with the operands of the add and of the products shuffled.
// Both operands of each add are products, so only their loads tell them apart. It must be vectorised.
// EXPECT: vector_ops >= 1
func.func @kernel(%A: memref<4xi32>, %B: memref<4xi32>, %C: memref<4xi32>, %D: memref<4xi32>, %Out: memref<4xi32>) {
  %v = affine.vector_load %A[0] : memref<4xi32>, vector<4xi32>
  %v_0 = affine.vector_load %B[0] : memref<4xi32>, vector<4xi32>
  %v_1 = arith.muli %v, %v_0 : vector<4xi32>
  %v_2 = affine.vector_load %C[0] : memref<4xi32>, vector<4xi32>
  %v_3 = affine.vector_load %D[0] : memref<4xi32>, vector<4xi32>
  %v_4 = arith.muli %v_2, %v_3 : vector<4xi32>
  %v_5 = arith.addi %v_1, %v_4 : vector<4xi32>
  affine.vector_store %v_5, %Out[0] : memref<4xi32>, vector<4xi32>
  return
}
