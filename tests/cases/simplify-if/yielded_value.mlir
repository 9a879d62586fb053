// RUN: opt --passes simplify-if
func.func @f(%a: memref<32xi32>, %x: i32) -> i32 {
  %r = affine.for %i = 3 to 7 iter_args(%s = %x) -> i32 {
    %v = affine.load %a[%i] : memref<32xi32>
    %t = affine.if affine_set<(i) : (i - 3 >= 0)>(%i) -> i32 {
      %u = arith.addi %s, %v : i32
      affine.yield %u : i32
    } else {
      affine.yield %v : i32
    }
    affine.yield %t : i32
  }
  return %r : i32
}
