// RUN: opt --passes simplify-if,merge-if --noalias
// The i32 product and the index sum wrap, so a positive n can give a negative value.
// The inner guards are true over unbounded integers only and must keep both outcomes.
#nonneg = affine_set<()[s0] : (s0 >= 0)>
func.func @kernel(%A: memref<2xi32>, %n: index) {
  %hit = arith.constant 101 : i32
  %scale = arith.constant 536870912 : i32
  %top = arith.constant 9223372036854775800 : index
  %n32 = arith.index_cast %n : index to i32
  %prod32 = arith.muli %n32, %scale : i32
  %prod = arith.index_cast %prod32 : i32 to index
  %sum = arith.addi %n, %top : index
  affine.if #nonneg()[%n] {
    affine.if #nonneg()[%prod] {
      affine.store %hit, %A[0] : memref<2xi32>
    }
    affine.if #nonneg()[%sum] {
      affine.store %hit, %A[1] : memref<2xi32>
    }
  }
  return
}
