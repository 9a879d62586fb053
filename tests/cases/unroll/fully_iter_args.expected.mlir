// RUN: schedule --noalias unroll("i")
func.func @f(%a: memref<32xi32>, %x: i32) -> i32 {
  %i = affine.apply affine_map<() -> (0)>()
  %v = affine.load %a[%i] : memref<32xi32>
  %t = arith.addi %x, %v : i32
  %i_0 = affine.apply affine_map<() -> (1)>()
  %v_0 = affine.load %a[%i_0] : memref<32xi32>
  %t_0 = arith.addi %t, %v_0 : i32
  %i_1 = affine.apply affine_map<() -> (2)>()
  %v_1 = affine.load %a[%i_1] : memref<32xi32>
  %t_1 = arith.addi %t_0, %v_1 : i32
  return %t_1 : i32
}
