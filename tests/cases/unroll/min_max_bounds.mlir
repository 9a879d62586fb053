// RUN: schedule --noalias unroll("i", 2)
func.func @f(%a: memref<32xi32>, %n: index, %x: i32) {
  // Before the loop.
  affine.for %i = max affine_map<()[n] -> (n - 4, 0)>()[%n] to min affine_map<()[n] -> (n, 9)>()[%n] {
    // Add x to each element.
    %v = affine.load %a[%i] : memref<32xi32>
    %w = arith.addi %v, %x : i32  // the sum
    affine.store %w, %a[%i] : memref<32xi32>
  }
  return
}
