// RUN: opt --passes inline-elementals
// The second tensor reads the first with its indices swapped, and neither touches memory.
// Both must be inlined into the loop nest, with the swap kept.
// EXPECT: tensor.generate <= 0
func.func @kernel(%A: memref<3x3xi32>, %x: i32) {
  %c10 = arith.constant 10 : index
  %first = tensor.generate {
  ^bb0(%i: index, %j: index):
    %row = arith.muli %i, %c10 : index
    %flat = arith.addi %row, %j : index
    %v = arith.index_cast %flat : index to i32
    tensor.yield %v : i32
  } : tensor<3x3xi32>
  %second = tensor.generate {
  ^bb0(%i: index, %j: index):
    %v = tensor.extract %first[%j, %i] : tensor<3x3xi32>
    %s = arith.addi %v, %x : i32
    tensor.yield %s : i32
  } : tensor<3x3xi32>
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to 3 {
      %e = tensor.extract %second[%i, %j] : tensor<3x3xi32>
      affine.store %e, %A[%i, %j] : memref<3x3xi32>
    }
  }
  return
}
