// RUN: schedule unroll("j", 2)
// The loop's result is a symbol of an opaque op.
func.func @f(%a: memref<?xf32>, %x: f32, %n: index) {
  affine.for %i = 0 to 4 {
    %r = affine.for %j = 0 to 4 iter_args(%s = %n) -> index {
      %t = arith.addi %s, %n : index
      affine.yield %t : index
    }
    affine.dma_wait %a[symbol(%r)], %n : memref<?xf32>
  }
  return
}
