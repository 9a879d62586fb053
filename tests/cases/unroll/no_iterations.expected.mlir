// RUN: schedule --noalias unroll("i")
func.func @f(%a: memref<32xi32>, %x: i32) {
  // Before the loop.
  // Add x to each element.
  // the sum
  return
}
