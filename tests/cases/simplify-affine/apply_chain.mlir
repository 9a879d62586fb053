// RUN: opt --passes simplify-affine
func.func @f(%a: memref<32xi32>, %n: index, %x: i32) {
  affine.for %i = 0 to %n {
    // Twice, and one more.
    %p = affine.apply affine_map<(i) -> (i * 2)>(%i)
    %q = affine.apply affine_map<(i) -> (i + 1)>(%p)
    affine.store %x, %a[%q] : memref<32xi32>
  }
  return
}
