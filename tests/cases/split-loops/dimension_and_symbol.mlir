// RUN: opt --passes split-loops
// %n becomes a dimension and a symbol of one subscript.
func.func @f(%a: memref<?x?xf32>, %x: f32, %n: index) {
  affine.for %i = 0 to 8 {
    affine.for %j = affine_map<(d0) -> (d0)>(%n) to affine_map<(d0) -> (d0 + 4)>(%n) {
      affine.if affine_set<(d0, d1) : (d0 - d1 == 0)>(%j, %n) {
        affine.store %x, %a[%j, %i floordiv symbol(%n)] : memref<?x?xf32>
      }
    }
  }
  return
}
