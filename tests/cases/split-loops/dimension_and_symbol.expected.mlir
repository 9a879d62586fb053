// RUN: opt --passes split-loops
// %n becomes a dimension and a symbol of one subscript.
func.func @f(%a: memref<?x?xf32>, %x: f32, %n: index) {
  affine.for %i = 0 to 8 {
    affine.store %x, %a[symbol(%n), %i floordiv symbol(%n)] : memref<?x?xf32>
  }
  return
}
