// RUN: opt --passes split-loops
// A split of an outer loop would copy the pipeline.
// EXPECT: arith.mulf == 1
func.func @conv(%x: memref<16x6x4xf32>, %w: memref<2x16x3x3xf32>, %y: memref<2x4x2xf32>, %z: memref<2x4x2xf32>) {
  %zero = arith.constant 0.0 : f32
  affine.for %col = 0 to 2 { affine.for %ci = 0 to 8 { affine.for %u = 0 to 3 { affine.for %v = 0 to 3 {
  affine.for %r = 0 to 2 { affine.for %co = 0 to 1 {
    affine.for %ci2 = 0 to 2 { affine.for %r2 = 0 to 2 { affine.for %co2 = 0 to 2 {
      %a = affine.load %x[2 * %ci + %ci2, 2 * %r + %r2 + %u, %col + %v] : memref<16x6x4xf32>
      %b = affine.load %w[2 * %co + %co2, 2 * %ci + %ci2, %u, %v] : memref<2x16x3x3xf32>
      affine.if affine_set<(a, b, c, d) : (2 * a + b == 0, c == 0, d == 0)>(%ci, %ci2, %u, %v) {
        affine.store %zero, %y[2 * %co + %co2, 2 * %r + %r2, %col] : memref<2x4x2xf32>
      }
      %c = affine.load %y[2 * %co + %co2, 2 * %r + %r2, %col] : memref<2x4x2xf32>
      %d = arith.mulf %a, %b : f32
      %e = arith.addf %c, %d : f32
      affine.store %e, %y[2 * %co + %co2, 2 * %r + %r2, %col] : memref<2x4x2xf32>
      affine.if affine_set<(a, b, c, d) : (2 * a + b == 15, c == 2, d == 2)>(%ci, %ci2, %u, %v) {
        affine.store %e, %z[2 * %co + %co2, 2 * %r + %r2, %col] : memref<2x4x2xf32>
      }
    }}}
  } {pipeline_ii = 1 : i32} }}}}}
  return
}
