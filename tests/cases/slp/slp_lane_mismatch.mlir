// RUN: opt --passes slp --noalias
// Three separate groups each have one odd lane: a reversed subtraction, another predicate,
// and a difference where the other lanes have a second product. Packing must keep each odd lane.
// EXPECT: vector_ops >= 1
func.func @kernel(%A: memref<4x4xi32>, %Diff: memref<4xi32>, %Less: memref<4xi32>, %Sum: memref<4xi32>) {
  %a0 = affine.load %A[0, 0] : memref<4x4xi32>
  %b0 = affine.load %A[1, 0] : memref<4x4xi32>
  %d0 = arith.subi %a0, %b0 : i32
  %a1 = affine.load %A[0, 1] : memref<4x4xi32>
  %b1 = affine.load %A[1, 1] : memref<4x4xi32>
  %d1 = arith.subi %a1, %b1 : i32
  %a2 = affine.load %A[0, 2] : memref<4x4xi32>
  %b2 = affine.load %A[1, 2] : memref<4x4xi32>
  %d2 = arith.subi %b2, %a2 : i32
  %a3 = affine.load %A[0, 3] : memref<4x4xi32>
  %b3 = affine.load %A[1, 3] : memref<4x4xi32>
  %d3 = arith.subi %a3, %b3 : i32
  affine.store %d0, %Diff[0] : memref<4xi32>
  affine.store %d1, %Diff[1] : memref<4xi32>
  affine.store %d2, %Diff[2] : memref<4xi32>
  affine.store %d3, %Diff[3] : memref<4xi32>
  %e0 = affine.load %A[2, 0] : memref<4x4xi32>
  %f0 = affine.load %A[3, 0] : memref<4x4xi32>
  %c0 = arith.cmpi slt, %e0, %f0 : i32
  %l0 = arith.extui %c0 : i1 to i32
  %e1 = affine.load %A[2, 1] : memref<4x4xi32>
  %f1 = affine.load %A[3, 1] : memref<4x4xi32>
  %c1 = arith.cmpi slt, %e1, %f1 : i32
  %l1 = arith.extui %c1 : i1 to i32
  %e2 = affine.load %A[2, 2] : memref<4x4xi32>
  %f2 = affine.load %A[3, 2] : memref<4x4xi32>
  %c2 = arith.cmpi slt, %e2, %f2 : i32
  %l2 = arith.extui %c2 : i1 to i32
  %e3 = affine.load %A[2, 3] : memref<4x4xi32>
  %f3 = affine.load %A[3, 3] : memref<4x4xi32>
  %c3 = arith.cmpi sge, %e3, %f3 : i32
  %l3 = arith.extui %c3 : i1 to i32
  affine.store %l0, %Less[0] : memref<4xi32>
  affine.store %l1, %Less[1] : memref<4xi32>
  affine.store %l2, %Less[2] : memref<4xi32>
  affine.store %l3, %Less[3] : memref<4xi32>
  %g0 = affine.load %A[0, 0] : memref<4x4xi32>
  %h0 = affine.load %A[1, 0] : memref<4x4xi32>
  %u0 = affine.load %A[2, 0] : memref<4x4xi32>
  %v0 = affine.load %A[3, 0] : memref<4x4xi32>
  %p0 = arith.muli %g0, %h0 : i32
  %q0 = arith.muli %u0, %v0 : i32
  %s0 = arith.addi %p0, %q0 : i32
  %g1 = affine.load %A[0, 1] : memref<4x4xi32>
  %h1 = affine.load %A[1, 1] : memref<4x4xi32>
  %u1 = affine.load %A[2, 1] : memref<4x4xi32>
  %v1 = affine.load %A[3, 1] : memref<4x4xi32>
  %p1 = arith.muli %g1, %h1 : i32
  %q1 = arith.muli %u1, %v1 : i32
  %s1 = arith.addi %p1, %q1 : i32
  %g2 = affine.load %A[0, 2] : memref<4x4xi32>
  %h2 = affine.load %A[1, 2] : memref<4x4xi32>
  %u2 = affine.load %A[2, 2] : memref<4x4xi32>
  %v2 = affine.load %A[3, 2] : memref<4x4xi32>
  %p2 = arith.muli %g2, %h2 : i32
  %q2 = arith.muli %u2, %v2 : i32
  %s2 = arith.addi %p2, %q2 : i32
  %g3 = affine.load %A[0, 3] : memref<4x4xi32>
  %h3 = affine.load %A[1, 3] : memref<4x4xi32>
  %u3 = affine.load %A[2, 3] : memref<4x4xi32>
  %v3 = affine.load %A[3, 3] : memref<4x4xi32>
  %p3 = arith.muli %g3, %h3 : i32
  %q3 = arith.subi %u3, %v3 : i32
  %s3 = arith.addi %p3, %q3 : i32
  affine.store %s0, %Sum[0] : memref<4xi32>
  affine.store %s1, %Sum[1] : memref<4xi32>
  affine.store %s2, %Sum[2] : memref<4xi32>
  affine.store %s3, %Sum[3] : memref<4xi32>
  return
}
