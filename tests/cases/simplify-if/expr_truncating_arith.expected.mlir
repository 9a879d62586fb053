// RUN: opt --passes simplify-if,merge-if --noalias
// divsi and remsi round towards zero and remui reads a negative index as a huge number.
// None of them may be modelled as floordiv or mod while n can be negative.
func.func @kernel(%A: memref<3xi32>, %n: index) {
  %c3 = arith.constant 3 : index
  %hit = arith.constant 101 : i32
  %q = arith.divsi %n, %c3 : index
  %u = arith.remui %n, %c3 : index
  affine.if affine_set<()[s0, s1] : (s0 - s1 * 3 >= 0)>()[%n, %q] {
    affine.store %hit, %A[0] : memref<3xi32>
    affine.store %hit, %A[1] : memref<3xi32>
  }
  affine.if affine_set<()[s0, s1] : ((s0 - s1) mod 3 == 0)>()[%n, %u] {
    affine.store %hit, %A[2] : memref<3xi32>
  }
  return
}
