// RUN: opt --passes simplify-if,merge-if --noalias
// The divisor s = n + 4 is a positive symbol. It must not be cancelled through an inner division,
// and the guard "i is a multiple of s" must keep both outcomes.
#multiple = affine_set<(d0)[s0] : (d0 mod s0 == 0)>
func.func @kernel(%A: memref<8xi32>, %n: index) -> index {
  %one = arith.constant 101 : i32
  %two = arith.constant 202 : i32
  %c4 = arith.constant 4 : index
  %s = arith.addi %n, %c4 : index
  affine.for %i = 0 to 8 {
    affine.if #multiple(%i)[%s] {
      affine.store %one, %A[%i] : memref<8xi32>
    } else {
      affine.store %two, %A[%i] : memref<8xi32>
    }
  }
  %r = affine.apply affine_map<()[s0] -> ((((s0 * 3) floordiv 2) * 4 + s0) floordiv s0)>()[%s]
  return %r : index
}
