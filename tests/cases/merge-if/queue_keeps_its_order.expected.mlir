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
// queue_keeps_its_order.mlir:9:5: remark: not merged into the guard on line 5, which has the same condition: the affine.load on line 8 and the affine.load on line 10 may touch the same element of %q [merge-if]
