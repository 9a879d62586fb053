// RUN: opt --passes simplify-if,merge-if --noalias
// j < i < min(n, 8) makes the guard always true, though it never mentions i. It must go.
// EXPECT: affine.if <= 0
#fits = affine_set<(d0)[s0] : (s0 - d0 - 2 >= 0, 6 - d0 >= 0)>
func.func @kernel(%A: memref<8x8xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to min affine_map<()[s0] -> (s0, 8)>()[%n] {
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {
      affine.if #fits(%j)[%n] {
        affine.store %x, %A[%i, %j] : memref<8x8xf32>
      }
    }
  }
  return
}
