// RUN: opt --passes fold --explain
// EXPECT: memref.store == 2
// EXPECT: memref.load == 1
func.func @f(%x: i32) -> i32 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c9 = arith.constant 9 : i32
  %t = memref.alloca() : memref<i32>
  memref.store %c0, %t[] : memref<i32>
  cf.br ^test
^test:
  %v = memref.load %t[] : memref<i32>
  %more = arith.cmpi slt, %v, %c9 : i32
  cf.cond_br %more, ^body, ^exit
^body:
  %next = arith.addi %v, %c1 : i32
  memref.store %next, %t[] : memref<i32>
  cf.br ^test
^exit:
  %also = arith.addi %v, %c1 : i32
  return %also : i32
}
// branches.mlir:16:3: remark: removed: it repeats %c1 [fold]
