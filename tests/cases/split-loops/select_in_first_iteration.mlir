// RUN: opt --passes split-loops
// EXPECT: arith.select == 0
func.func @total(%in: memref<8xi32>, %sum: memref<i32>) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  affine.for %i = 0 to 8 {
    %first = arith.cmpi eq, %i, %c0 : index
    %old = affine.load %sum[] : memref<i32>
    %base = arith.select %first, %zero, %old : i32
    %x = affine.load %in[%i] : memref<8xi32>
    %new = arith.addi %base, %x : i32
    affine.store %new, %sum[] : memref<i32>
  }
  return
}
