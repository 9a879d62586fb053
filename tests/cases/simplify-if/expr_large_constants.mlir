// RUN: opt --passes simplify-if,merge-if --noalias
// The coefficients are near 2^53 and need exact arithmetic, though nothing overflows 64 bits.
// The first guard is always true and must go; the second is false for i = 0 only.
// EXPECT: affine.if <= 1
#always = affine_set<(d0) : ((d0 + 9007199254740989) floordiv 9007199254740993 == 0)>
#mostly = affine_set<(d0) : ((d0 + 9007199254740992) floordiv 9007199254740993 - 1 >= 0)>
func.func @kernel(%A: memref<4xi32>, %B: memref<4xi32>) {
  %hit = arith.constant 101 : i32
  affine.for %i = 0 to 4 {
    affine.if #always(%i) {
      affine.store %hit, %A[%i] : memref<4xi32>
    }
    affine.if #mostly(%i) {
      affine.store %hit, %B[%i] : memref<4xi32>
    }
  }
  return
}
