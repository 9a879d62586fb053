// RUN: opt --passes simplify-if
// EXPECT: scf.if == 0
// EXPECT: affine.if == 0
func.func @f(%a: memref<8xf32>, %x: f32) {
  scf.forall (%i) in (8) {
    memref.store %x, %a[%i] : memref<8xf32>
  }
  return
}
func.func @g(%a: memref<8xf32>, %x: f32) {
  affine.for %i = 0 to 8 {
    memref.store %x, %a[%i] : memref<8xf32>
  }
  return
}
func.func @h(%a: memref<4x8xf32>, %x: f32) {
  affine.for %k = 0 to 32 {
    %r, %c = affine.delinearize_index %k into (4, 8) : index, index
    affine.store %x, %a[%r, %c] : memref<4x8xf32>
  }
  return
}
