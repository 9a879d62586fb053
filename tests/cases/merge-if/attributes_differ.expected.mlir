// RUN: opt --passes merge-if
func.func @f(%a: memref<32xi32>, %x: i32) {
  affine.for %i = 0 to 8 {
    // First.
    affine.if affine_set<(i) : (i - 3 >= 0)>(%i) {
      affine.store %x, %a[%i] : memref<32xi32>
    }
    // Second.
    affine.if affine_set<(i) : (i - 3 >= 0)>(%i) {
      affine.store %x, %a[%i + 8] : memref<32xi32>
    } {my.note}
  }
  return
}
