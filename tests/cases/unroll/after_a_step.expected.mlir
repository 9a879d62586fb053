// RUN: schedule --noalias unroll("i", 4).optimize("all")
func.func @f(%a: memref<32xi32>, %b: memref<32xi32>, %x: i32) {
  // Only some iterations write b.
  // every iteration
  // Only some iterations write b.
  // every iteration
  // every iteration
  // every iteration
  // every iteration
  // Only some iterations write b.
  // every iteration
  // Only some iterations write b.
  // every iteration
  %v = vector.broadcast %x : i32 to vector<4xi32>
  affine.vector_store %v, %b[3] : memref<32xi32>, vector<4xi32>
  // every iteration
  // every iteration
  affine.store %x, %b[7] : memref<32xi32>
  %v_0 = vector.broadcast %x : i32 to vector<8xi32>
  affine.vector_store %v_0, %a[0] : memref<32xi32>, vector<8xi32>
  // every iteration
  return
}
