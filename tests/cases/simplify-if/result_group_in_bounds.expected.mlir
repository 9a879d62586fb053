// RUN: opt
// The same holds for the bounds of a parallel loop, and for an opaque op's subscripts.
func.func private @origin() -> (index, index)
func.func @f(%a: memref<8x8xf32>, %tag: memref<1x1xi32>, %n: index, %x: f32) {
  %o_0, %o_1 = call @origin() : () -> (index, index)
  %p_0, %p_1 = call @origin() : () -> (index, index)
  affine.parallel (%i) = (0) to (min(%o_0, %o_1)) {
    affine.store %x, %a[%i, %o_1] : memref<8x8xf32>
  }
  affine.dma_wait %tag[%p_1, %p_1], %n : memref<1x1xi32>
  return
}
