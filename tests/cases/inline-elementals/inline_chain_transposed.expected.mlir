// RUN: opt --passes inline-elementals
// The second tensor reads the first with its indices swapped, and neither touches memory.
// Both must be inlined into the loop nest, with the swap kept.
// EXPECT: tensor.generate <= 0
func.func @kernel(%A: memref<3x3xi32>, %x: i32) {
  %c10 = arith.constant 10 : index
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to 3 {
      %row = arith.muli %j, %c10 : index
      %flat = arith.addi %row, %i : index
      %v = arith.index_cast %flat : index to i32
      %s = arith.addi %v, %x : i32
      affine.store %s, %A[%i, %j] : memref<3x3xi32>
    }
  }
  return
}
