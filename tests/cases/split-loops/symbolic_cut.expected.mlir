// RUN: opt --passes split-loops
func.func @f(%a: memref<32xi32>, %b: memref<32xi32>, %n: index, %x: i32) {
  affine.for %i = 0 to min affine_map<()[s0] -> (8, s0)>()[%n] {
    // Only some iterations write b.
    affine.store %x, %a[%i] : memref<32xi32>  // every iteration
  }
  affine.for %i = max affine_map<()[s0] -> (0, s0)>()[%n] to 8 {
    // Only some iterations write b.
    affine.store %x, %b[%i] : memref<32xi32>
    affine.store %x, %a[%i] : memref<32xi32>  // every iteration
  }
  return
}
