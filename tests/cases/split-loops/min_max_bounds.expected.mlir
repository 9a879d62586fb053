// RUN: opt --passes split-loops
func.func @f(%a: memref<32xi32>, %b: memref<32xi32>, %n: index, %x: i32) {
  affine.for %i = max affine_map<()[n] -> (n - 4, 0)>()[%n] to min affine_map<()[s0] -> (s0, 3)>()[%n] {
    // Only some iterations write b.
    affine.store %x, %a[%i] : memref<32xi32>  // every iteration
  }
  affine.for %i = max affine_map<()[s0] -> (s0 - 4, 3)>()[%n] to min affine_map<()[n] -> (n, 9)>()[%n] {
    // Only some iterations write b.
    affine.store %x, %b[%i] : memref<32xi32>
    affine.store %x, %a[%i] : memref<32xi32>  // every iteration
  }
  return
}
