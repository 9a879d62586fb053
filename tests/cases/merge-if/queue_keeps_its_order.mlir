// RUN: opt --passes merge-if --explain
// EXPECT: affine.if == 2
func.func @pops(%q: memref<12xi32, "stream:2">) {
  affine.for %i = 0 to 4 {
    affine.if affine_set<(d0) : (d0 - 1 >= 0)>(%i) {
      %first = affine.load %q[3 * %i] : memref<12xi32, "stream:2">
    }
    %second = affine.load %q[3 * %i + 1] : memref<12xi32, "stream:2">
    affine.if affine_set<(d0) : (d0 - 1 >= 0)>(%i) {
      %third = affine.load %q[3 * %i + 2] : memref<12xi32, "stream:2">
    }
  }
  return
}
