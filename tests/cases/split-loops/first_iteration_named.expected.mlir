// RUN: opt --passes split-loops
func.func @f(%a: memref<32xi32>, %b: memref<32xi32>, %x: i32) {
  affine.for %i = 0 to 1 {
    // Only some iterations write b.
    affine.store %x, %b[%i] : memref<32xi32>
    affine.store %x, %a[%i] : memref<32xi32>  // every iteration
  } {loop_name = "rows_1", op_name = "stage_1"}
  affine.for %i = 1 to 8 {
    // Only some iterations write b.
    affine.store %x, %a[%i] : memref<32xi32>  // every iteration
  } {loop_name = "rows", op_name = "stage"}
  return
}
