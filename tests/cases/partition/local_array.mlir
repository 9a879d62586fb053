// RUN: schedule --noalias partition("t", "block:4")
func.func @f(%x: i32) -> i32 {
  %t = memref.alloca() : memref<32xi32>
  affine.store %x, %t[0] : memref<32xi32>
  %r = affine.load %t[0] : memref<32xi32>
  return %r : i32
}
