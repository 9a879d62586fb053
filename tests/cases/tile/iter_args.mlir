// RUN: schedule --noalias tile("i", 4)
func.func @f(%a: memref<32xi32>, %x: i32) -> i32 {
  %r = affine.for %i = 0 to 7 iter_args(%s = %x) -> i32 {
    %v = affine.load %a[%i] : memref<32xi32>
    %t = arith.addi %s, %v : i32
    affine.yield %t : i32
  }
  return %r : i32
}
