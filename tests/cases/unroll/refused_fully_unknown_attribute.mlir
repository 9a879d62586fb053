// RUN: schedule --noalias unroll("i")
func.func @f(%a: memref<32xi32>, %x: i32) {
  // Before the loop.
  affine.for %i = 0 to 2 {
    // Add x to each element.
    %v = affine.load %a[%i] : memref<32xi32>
    %w = arith.addi %v, %x : i32  // the sum
    affine.store %w, %a[%i] : memref<32xi32>
  } {my.note = "keep"}
  return
}
