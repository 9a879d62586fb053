// RUN: opt --passes simplify-if,merge-if --noalias
// The outer condition implies the guard in its then block and refutes the one in its else block.
// Both inner conditionals must go.
// EXPECT: affine.if <= 1
#outer = affine_set<(d0)[s0] : (d0 - s0 >= 0)>
#weaker = affine_set<(d0)[s0] : (d0 - s0 + 2 >= 0)>
#equal = affine_set<(d0)[s0] : (d0 - s0 == 0)>
func.func @kernel(%A: memref<8xi32>, %n: index) {
  %one = arith.constant 101 : i32
  %three = arith.constant 303 : i32
  affine.for %i = 0 to 8 {
    affine.if #outer(%i)[%n] {
      affine.store %one, %A[%i] : memref<8xi32>
    } else {
      affine.store %three, %A[%i] : memref<8xi32>
    }
  }
  return
}
