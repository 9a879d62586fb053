// RUN: opt
// The guard's result turns out to be the divisor.
func.func @f(%a: memref<?x?xf32>, %n: index, %m: index, %x: f32) {
  affine.for %i = 0 to 8 {
    affine.store %x, %a[symbol(%n), %i floordiv symbol(%n)] : memref<?x?xf32>
  }
  return
}
