// RUN: opt --passes simplify-if,merge-if --noalias
// "n >= 1" holds inside the loop, so that guard must go. It does not hold after the loop,
// and when the loop never runs its result is the initial value.
// EXPECT: affine.if <= 1
#positive = affine_set<()[s0] : (s0 - 1 >= 0)>
func.func @kernel(%A: memref<1xi32>, %n: index) -> i32 {
  %init = arith.constant 7 : i32
  %ran = arith.constant 101 : i32
  %never = arith.constant 202 : i32
  %last = affine.for %i = 0 to %n iter_args(%acc = %init) -> i32 {
    affine.yield %ran : i32
  }
  affine.if #positive()[%n] {
    affine.store %ran, %A[0] : memref<1xi32>
  } else {
    affine.store %never, %A[0] : memref<1xi32>
  }
  return %last : i32
}
