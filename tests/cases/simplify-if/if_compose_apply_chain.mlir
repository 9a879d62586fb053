// RUN: opt --passes simplify-if,merge-if --noalias
// Composing the three maps, which share operands as dimensions and symbols, turns the guard
// into "i + j >= 0 and 2 * i >= 0". It is always true and must go.
// EXPECT: affine.if <= 0
#guard = affine_set<(d0, d1, d2)[s0, s1] : (d0 - s0 >= 0, d1 + d2 - s1 * 2 >= 0)>
func.func @kernel(%A: memref<4x4xi32>, %n: index, %m: index, %x: i32) {
  %gap = affine.apply affine_map<()[s0, s1] -> (s0 - s1)>()[%n, %m]
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 4 {
      %p = affine.apply affine_map<(d0)[s0] -> (d0 + s0)>(%i)[%n]
      %q = affine.apply affine_map<(d0, d1)[s0] -> (d0 + d1 - s0)>(%j, %p)[%m]
      affine.if #guard(%q, %p, %p)[%gap, %n] {
        affine.store %x, %A[%i, %j] : memref<4x4xi32>
      }
    }
  }
  return
}
