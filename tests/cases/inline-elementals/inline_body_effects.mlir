// RUN: opt --passes inline-elementals
// The body increments one counter per element, and only one element is extracted.
// All four counters must still be incremented exactly once.
// EXPECT: tensor.generate >= 1
func.func @kernel(%Count: memref<4xi32>, %n: index) -> i32 {
  %one = arith.constant 1 : i32
  %k = affine.apply affine_map<()[s0] -> (s0 mod 4)>()[%n]
  %t = tensor.generate {
  ^bb0(%i: index):
    %old = memref.load %Count[%i] : memref<4xi32>
    %new = arith.addi %old, %one : i32
    memref.store %new, %Count[%i] : memref<4xi32>
    tensor.yield %new : i32
  } : tensor<4xi32>
  %e = tensor.extract %t[%k] : tensor<4xi32>
  return %e : i32
}
