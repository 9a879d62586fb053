// RUN: opt --passes split-loops
func.func @f(%a: memref<32xi32>, %b: memref<32xi32>, %x: i32) {
  affine.for %i = 0 to 30 step 10 {
    // Only some iterations write b.
    affine.store %x, %b[%i] : memref<32xi32>
    affine.store %x, %a[%i] : memref<32xi32>  // every iteration
    affine.for %i_0 = affine_map<(d0) -> (d0 + 1)>(%i) to affine_map<(d0) -> (d0 + 10)>(%i) {
      // Only some iterations write b.
      affine.store %x, %a[%i_0] : memref<32xi32>  // every iteration
    }
  }
  return
}
