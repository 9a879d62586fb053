// RUN: opt
// The same holds for the bounds of a parallel loop, and for an opaque op's subscripts.
func.func private @origin() -> (index, index)
func.func @f(%a: memref<8x8xf32>, %tag: memref<1x1xi32>, %n: index, %x: f32) {
  %o:2 = call @origin() : () -> (index, index)
  %p:2 = call @origin() : () -> (index, index)
  %r0, %r1, %r2, %r3 = affine.if affine_set<()[s0] : (s0 mod 2 >= 0)>()[%n] -> (index, index, index, index) {
    affine.yield %o#0, %o#1, %p#1, %p#1 : index, index, index, index
  } else {
    affine.yield %n, %n, %n, %n : index, index, index, index
  }
  affine.parallel (%i) = (0) to (min(%r0, %r1)) {
    affine.store %x, %a[%i, %r1] : memref<8x8xf32>
  }
  affine.dma_wait %tag[%r2, %r3], %n : memref<1x1xi32>
  return
}
