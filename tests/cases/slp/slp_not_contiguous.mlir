// RUN: opt --passes slp --noalias
// The first group loads consecutive indices of a view with stride 2; the second group's stores
// skip element 2. Neither may become one contiguous vector access.
// EXPECT: vector_ops >= 1
func.func @kernel(%A: memref<8xi32>, %B: memref<4xi32>, %C: memref<4xi32>, %D: memref<5xi32>) {
  %Even = memref.subview %A[0] [4] [2] : memref<8xi32> to memref<4xi32, strided<[2]>>
  %a0 = affine.load %Even[0] : memref<4xi32, strided<[2]>>
  %b0 = affine.load %B[0] : memref<4xi32>
  %s0 = arith.subi %a0, %b0 : i32
  %a1 = affine.load %Even[1] : memref<4xi32, strided<[2]>>
  %b1 = affine.load %B[1] : memref<4xi32>
  %s1 = arith.subi %a1, %b1 : i32
  %a2 = affine.load %Even[2] : memref<4xi32, strided<[2]>>
  %b2 = affine.load %B[2] : memref<4xi32>
  %s2 = arith.subi %a2, %b2 : i32
  %a3 = affine.load %Even[3] : memref<4xi32, strided<[2]>>
  %b3 = affine.load %B[3] : memref<4xi32>
  %s3 = arith.subi %a3, %b3 : i32
  affine.store %s0, %C[0] : memref<4xi32>
  affine.store %s1, %C[1] : memref<4xi32>
  affine.store %s2, %C[2] : memref<4xi32>
  affine.store %s3, %C[3] : memref<4xi32>
  %c0 = affine.load %A[0] : memref<8xi32>
  %d0 = affine.load %B[0] : memref<4xi32>
  %t0 = arith.subi %c0, %d0 : i32
  %c1 = affine.load %A[1] : memref<8xi32>
  %d1 = affine.load %B[1] : memref<4xi32>
  %t1 = arith.subi %c1, %d1 : i32
  %c2 = affine.load %A[2] : memref<8xi32>
  %d2 = affine.load %B[2] : memref<4xi32>
  %t2 = arith.subi %c2, %d2 : i32
  %c3 = affine.load %A[3] : memref<8xi32>
  %d3 = affine.load %B[3] : memref<4xi32>
  %t3 = arith.subi %c3, %d3 : i32
  affine.store %t0, %D[0] : memref<5xi32>
  affine.store %t1, %D[1] : memref<5xi32>
  affine.store %t2, %D[3] : memref<5xi32>
  affine.store %t3, %D[4] : memref<5xi32>
  return
}
