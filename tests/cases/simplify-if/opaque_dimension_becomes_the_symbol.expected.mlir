// RUN: opt
// An opaque op's subscript gives a value one role too.
func.func @f(%a: memref<64x64xf32>, %b: memref<64xf32, 1>, %t: memref<1xi32>, %n: index, %m: index) {
  affine.for %i = 0 to 4 {
  affine.dma_start %a[symbol(%n), %i floordiv symbol(%n)], %b[0], %t[0], %m : memref<64x64xf32>, memref<64xf32, 1>, memref<1xi32>
  }
  return
}
