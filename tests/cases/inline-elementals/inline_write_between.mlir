// RUN: opt --passes inline-elementals
// The tensor is a snapshot of A, and a call then overwrites A through a cast.
// The element must not be recomputed from A after the call.
// EXPECT: tensor.generate >= 1
func.func private @clear(%M: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %mark = arith.constant 101 : i32
  %size = memref.dim %M, %c0 : memref<?xi32>
  scf.for %i = %c0 to %size step %c1 {
    memref.store %mark, %M[%i] : memref<?xi32>
  }
  return
}
func.func @kernel(%A: memref<4xi32>, %n: index) -> i32 {
  %view = memref.cast %A : memref<4xi32> to memref<?xi32>
  %t = tensor.generate {
  ^bb0(%i: index):
    %v = memref.load %A[%i] : memref<4xi32>
    tensor.yield %v : i32
  } : tensor<4xi32>
  func.call @clear(%view) : (memref<?xi32>) -> ()
  %k = affine.apply affine_map<()[s0] -> (s0 mod 4)>()[%n]
  %e = tensor.extract %t[%k] : tensor<4xi32>
  return %e : i32
}
