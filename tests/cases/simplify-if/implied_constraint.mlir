// RUN: opt --passes simplify-if
func.func @f(%a: memref<32xi32>, %b: memref<32xi32>, %n: index, %x: i32) {
  affine.for %i = 0 to %n {
    // Only some iterations write b.
    affine.if affine_set<(i)[n] : (i - 2 >= 0, n - i - 1 >= 0)>(%i)[%n] {
      affine.store %x, %b[%i] : memref<32xi32>
    }
    affine.store %x, %a[%i] : memref<32xi32>  // every iteration
  }
  return
}
