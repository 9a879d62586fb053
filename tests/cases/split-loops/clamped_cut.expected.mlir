// RUN: opt --passes split-loops
// EXPECT: scf.if == 0
// The loop cannot end at n + 1, which may overflow.
func.func @prefix(%out: memref<8xi32>, %n: index, %x: i32) {
  %n_capped = affine.min affine_map<()[s0] -> (s0, 8)>()[%n]
  %n_clamped = affine.max affine_map<()[s0] -> (s0, -1)>()[%n_capped]
  affine.for %i = 0 to min affine_map<()[s0] -> (8, s0 + 1)>()[%n_clamped] {
    affine.store %x, %out[%i] : memref<8xi32>
  }
  return
}
