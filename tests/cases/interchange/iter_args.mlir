// RUN: schedule --noalias interchange("i", "j")
func.func @f(%A: memref<12x12xi32>, %a: memref<32xi32>, %x: i32) {
  affine.for %i = 0 to 8 {
    %r = affine.for %j = 0 to 6 iter_args(%s = %x) -> i32 {
      %v = affine.load %A[%i, %j] : memref<12x12xi32>
      %t = arith.addi %s, %v : i32
      affine.yield %t : i32
    }
    affine.store %r, %a[%i] : memref<32xi32>
  }
  return
}
