// RUN: opt --passes split-loops
func.func @f(%a: memref<32xi32>, %b: memref<32xi32>, %x: i32) {
  %i_0 = affine.apply affine_map<() -> (0)>()
  // Only some iterations write b.
  affine.store %x, %b[%i_0] : memref<32xi32>
  affine.store %x, %a[%i_0] : memref<32xi32>  // every iteration
  affine.for %i = 1 to 8 {
    // Only some iterations write b.
    affine.store %x, %a[%i] : memref<32xi32>  // every iteration
  }
  return
}
