// RUN: opt --passes split-loops
func.func @f(%a: memref<32xi32>, %b: memref<32xi32>, %x: i32) {
  affine.for %i = 0 to 8 step 2 {
    // Only some iterations write b.
    affine.store %x, %b[%i] : memref<32xi32>
    affine.store %x, %a[%i] : memref<32xi32>  // every iteration
    %i_0 = affine.apply affine_map<(d0) -> (d0 + 1)>(%i)
    // Only some iterations write b.
    affine.store %x, %a[%i_0] : memref<32xi32>  // every iteration
  }
  %i = affine.apply affine_map<() -> (8)>()
  // Only some iterations write b.
  affine.store %x, %b[%i] : memref<32xi32>
  affine.store %x, %a[%i] : memref<32xi32>  // every iteration
  return
}
