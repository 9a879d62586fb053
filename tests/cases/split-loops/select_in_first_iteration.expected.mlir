// RUN: opt --passes split-loops
// EXPECT: arith.select == 0
func.func @total(%in: memref<8xi32>, %sum: memref<i32>) {
  %zero = arith.constant 0 : i32
  %i_0 = affine.apply affine_map<() -> (0)>()
  %x_0 = affine.load %in[%i_0] : memref<8xi32>
  %new_0 = arith.addi %zero, %x_0 : i32
  affine.store %new_0, %sum[] : memref<i32>
  affine.for %i = 1 to 8 {
    %old = affine.load %sum[] : memref<i32>
    %x = affine.load %in[%i] : memref<8xi32>
    %new = arith.addi %old, %x : i32
    affine.store %new, %sum[] : memref<i32>
  }
  return
}
