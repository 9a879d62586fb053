// RUN: opt --passes simplify-if
func.func @f(%a: memref<32xi32>, %x: i32) -> i32 {
  %r = affine.for %i = 3 to 7 iter_args(%s = %x) -> i32 {
    %v = affine.load %a[%i] : memref<32xi32>
    %u = arith.addi %s, %v : i32
    affine.yield %u : i32
  }
  return %r : i32
}
