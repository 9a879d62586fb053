// RUN: opt --passes slp --noalias
// The first group loads consecutive indices of a view with stride 2; the second group's stores
// skip element 2. Neither may become one contiguous vector access.
// EXPECT: vector_ops >= 1
func.func @kernel(%A: memref<8xi32>, %B: memref<4xi32>, %C: memref<4xi32>, %D: memref<5xi32>) {
  %Even = memref.subview %A[0] [4] [2] : memref<8xi32> to memref<4xi32, strided<[2]>>
  %a0 = affine.load %Even[0] : memref<4xi32, strided<[2]>>
  %a1 = affine.load %Even[1] : memref<4xi32, strided<[2]>>
  %a2 = affine.load %Even[2] : memref<4xi32, strided<[2]>>
  %a3 = affine.load %Even[3] : memref<4xi32, strided<[2]>>
  %v = vector.from_elements %a0, %a1, %a2, %a3 : vector<4xi32>
  %v_0 = affine.vector_load %B[0] : memref<4xi32>, vector<4xi32>
  %v_1 = arith.subi %v, %v_0 : vector<4xi32>
  affine.vector_store %v_1, %C[0] : memref<4xi32>, vector<4xi32>
  %v_2 = affine.vector_load %A[0] : memref<8xi32>, vector<2xi32>
  %v_3 = affine.vector_load %B[0] : memref<4xi32>, vector<2xi32>
  %v_4 = arith.subi %v_2, %v_3 : vector<2xi32>
  affine.vector_store %v_4, %D[0] : memref<5xi32>, vector<2xi32>
  %v_5 = affine.vector_load %A[2] : memref<8xi32>, vector<2xi32>
  %v_6 = affine.vector_load %B[2] : memref<4xi32>, vector<2xi32>
  %v_7 = arith.subi %v_5, %v_6 : vector<2xi32>
  affine.vector_store %v_7, %D[3] : memref<5xi32>, vector<2xi32>
  return
}
