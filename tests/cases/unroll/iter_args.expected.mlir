// RUN: schedule --noalias unroll("i", 2)
func.func @f(%a: memref<32xi32>, %x: i32) -> i32 {
  %r = affine.for %i = 0 to 7 step 2 iter_args(%s = %x) -> (i32) {
    %v = affine.load %a[%i] : memref<32xi32>
    %t = arith.addi %s, %v : i32
    %0 = affine.if affine_set<(d0) : (-d0 + 5 >= 0)>(%i) -> i32 {
      %i_0 = affine.apply affine_map<(d0) -> (d0 + 1)>(%i)
      %v_0 = affine.load %a[%i_0] : memref<32xi32>
      %t_0 = arith.addi %t, %v_0 : i32
      affine.yield %t_0 : i32
    } else {
      affine.yield %t : i32
    }
    affine.yield %0 : i32
  }
  return %r : i32
}
