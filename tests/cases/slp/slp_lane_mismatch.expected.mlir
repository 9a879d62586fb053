// RUN: opt --passes slp --noalias
// Three separate groups each have one odd lane: a reversed subtraction, another predicate,
// and a difference where the other lanes have a second product. Packing must keep each odd lane.
// EXPECT: vector_ops >= 1
func.func @kernel(%A: memref<4x4xi32>, %Diff: memref<4xi32>, %Less: memref<4xi32>, %Sum: memref<4xi32>) {
  %v = affine.vector_load %A[0, 0] : memref<4x4xi32>, vector<4xi32>
  %v_0 = affine.vector_load %A[1, 0] : memref<4x4xi32>, vector<4xi32>
  %v_1 = vector.shuffle %v, %v_0 [0, 1, 6, 3] : vector<4xi32>, vector<4xi32>
  %v_2 = vector.shuffle %v_0, %v [0, 1, 6, 3] : vector<4xi32>, vector<4xi32>
  %v_3 = arith.subi %v_1, %v_2 : vector<4xi32>
  affine.vector_store %v_3, %Diff[0] : memref<4xi32>, vector<4xi32>
  %e0 = affine.load %A[2, 0] : memref<4x4xi32>
  %f0 = affine.load %A[3, 0] : memref<4x4xi32>
  %c0 = arith.cmpi slt, %e0, %f0 : i32
  %e1 = affine.load %A[2, 1] : memref<4x4xi32>
  %f1 = affine.load %A[3, 1] : memref<4x4xi32>
  %c1 = arith.cmpi slt, %e1, %f1 : i32
  %e2 = affine.load %A[2, 2] : memref<4x4xi32>
  %f2 = affine.load %A[3, 2] : memref<4x4xi32>
  %c2 = arith.cmpi slt, %e2, %f2 : i32
  %e3 = affine.load %A[2, 3] : memref<4x4xi32>
  %f3 = affine.load %A[3, 3] : memref<4x4xi32>
  %c3 = arith.cmpi sge, %e3, %f3 : i32
  %v_4 = vector.from_elements %c0, %c1, %c2, %c3 : vector<4xi1>
  %v_5 = arith.extui %v_4 : vector<4xi1> to vector<4xi32>
  affine.vector_store %v_5, %Less[0] : memref<4xi32>, vector<4xi32>
  %u0 = affine.load %A[2, 0] : memref<4x4xi32>
  %v0 = affine.load %A[3, 0] : memref<4x4xi32>
  %q0 = arith.muli %u0, %v0 : i32
  %u1 = affine.load %A[2, 1] : memref<4x4xi32>
  %v1 = affine.load %A[3, 1] : memref<4x4xi32>
  %q1 = arith.muli %u1, %v1 : i32
  %u2 = affine.load %A[2, 2] : memref<4x4xi32>
  %v2 = affine.load %A[3, 2] : memref<4x4xi32>
  %q2 = arith.muli %u2, %v2 : i32
  %u3 = affine.load %A[2, 3] : memref<4x4xi32>
  %v3 = affine.load %A[3, 3] : memref<4x4xi32>
  %q3 = arith.subi %u3, %v3 : i32
  %v_6 = affine.vector_load %A[0, 0] : memref<4x4xi32>, vector<4xi32>
  %v_7 = affine.vector_load %A[1, 0] : memref<4x4xi32>, vector<4xi32>
  %v_8 = arith.muli %v_6, %v_7 : vector<4xi32>
  %v_9 = vector.from_elements %q0, %q1, %q2, %q3 : vector<4xi32>
  %v_10 = arith.addi %v_8, %v_9 : vector<4xi32>
  affine.vector_store %v_10, %Sum[0] : memref<4xi32>, vector<4xi32>
  return
}
