// RUN: opt --passes simplify-if,merge-if --noalias
// The triangle contains the point (1/2, 1/2) but no integer point. The conditional must go.
// EXPECT: affine.if <= 0
#sliver = affine_set<()[s0, s1] : (s0 * 3 - s1 - 1 >= 0, s1 * 3 - s0 - 1 >= 0, 6 - s0 * 4 - s1 * 3 >= 0)>
func.func @kernel(%n: index, %m: index) -> i32 {
  %two = arith.constant 202 : i32
  return %two : i32
}
