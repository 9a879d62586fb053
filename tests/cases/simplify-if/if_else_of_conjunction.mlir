// RUN: opt --passes simplify-if,merge-if --noalias
// The else block of "2 <= i and i <= n" runs when either bound fails.
// The inner guard "i <= 1" is undecided there and must keep both outcomes.
#inside = affine_set<(d0)[s0] : (d0 - 2 >= 0, s0 - d0 >= 0)>
#below = affine_set<(d0) : (1 - d0 >= 0)>
func.func @kernel(%A: memref<8xi32>, %n: index) {
  %one = arith.constant 101 : i32
  %two = arith.constant 202 : i32
  %three = arith.constant 303 : i32
  affine.for %i = 0 to 8 {
    affine.if #inside(%i)[%n] {
      affine.store %one, %A[%i] : memref<8xi32>
    } else {
      affine.if #below(%i) {
        affine.store %two, %A[%i] : memref<8xi32>
      } else {
        affine.store %three, %A[%i] : memref<8xi32>
      }
    }
  }
  return
}
