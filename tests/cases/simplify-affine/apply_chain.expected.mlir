// RUN: opt --passes simplify-affine
func.func @f(%a: memref<32xi32>, %n: index, %x: i32) {
  affine.for %i = 0 to %n {
    // Twice, and one more.
    affine.store %x, %a[%i * 2 + 1] : memref<32xi32>
  }
  return
}
