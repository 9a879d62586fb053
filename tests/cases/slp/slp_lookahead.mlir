// RUN: opt --passes slp --noalias
// Every lane is a * b + c * d with the operands of the add and of the products shuffled.
// Both operands of each add are products, so only their loads tell them apart. It must be vectorised.
// EXPECT: vector_ops >= 1
func.func @kernel(%A: memref<4xi32>, %B: memref<4xi32>, %C: memref<4xi32>, %D: memref<4xi32>, %Out: memref<4xi32>) {
  %a0 = affine.load %A[0] : memref<4xi32>
  %b0 = affine.load %B[0] : memref<4xi32>
  %c0 = affine.load %C[0] : memref<4xi32>
  %d0 = affine.load %D[0] : memref<4xi32>
  %p0 = arith.muli %a0, %b0 : i32
  %q0 = arith.muli %c0, %d0 : i32
  %s0 = arith.addi %p0, %q0 : i32
  %a1 = affine.load %A[1] : memref<4xi32>
  %b1 = affine.load %B[1] : memref<4xi32>
  %c1 = affine.load %C[1] : memref<4xi32>
  %d1 = affine.load %D[1] : memref<4xi32>
  %p1 = arith.muli %a1, %b1 : i32
  %q1 = arith.muli %c1, %d1 : i32
  %s1 = arith.addi %q1, %p1 : i32
  %a2 = affine.load %A[2] : memref<4xi32>
  %b2 = affine.load %B[2] : memref<4xi32>
  %c2 = affine.load %C[2] : memref<4xi32>
  %d2 = affine.load %D[2] : memref<4xi32>
  %p2 = arith.muli %b2, %a2 : i32
  %q2 = arith.muli %d2, %c2 : i32
  %s2 = arith.addi %p2, %q2 : i32
  %a3 = affine.load %A[3] : memref<4xi32>
  %b3 = affine.load %B[3] : memref<4xi32>
  %c3 = affine.load %C[3] : memref<4xi32>
  %d3 = affine.load %D[3] : memref<4xi32>
  %p3 = arith.muli %a3, %b3 : i32
  %q3 = arith.muli %d3, %c3 : i32
  %s3 = arith.addi %q3, %p3 : i32
  affine.store %s0, %Out[0] : memref<4xi32>
  affine.store %s1, %Out[1] : memref<4xi32>
  affine.store %s2, %Out[2] : memref<4xi32>
  affine.store %s3, %Out[3] : memref<4xi32>
  return
}
