// RUN: opt --passes raise-affine
// EXPECT: scf.for == 0
// EXPECT: scf.if == 0
// EXPECT: memref.store == 0
func.func @f(%a: memref<64xi32>, %n: i32, %m: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c8 = arith.constant 8 : i32
  scf.for %t = %c0 to %n step %c8 : i32 {
    %next = arith.addi %t, %c8 overflow<nsw> : i32
    %end = arith.minsi %next, %n : i32
    %later = arith.cmpi sgt, %t, %m : i32
    %start = arith.select %later, %t, %m : i32
    scf.for %i = %start to %end step %c1 : i32 {
      %at = arith.index_cast %i : i32 to index
      memref.store %t, %a[%at] : memref<64xi32>
    }
    %sooner = arith.cmpi slt, %t, %m : i32
    %ternary = scf.if %sooner -> i32 {
      scf.yield %t : i32
    } else {
      scf.yield %m : i32
    }
    scf.for %i = %c0 to %ternary step %c1 : i32 {
      %at = arith.index_cast %i : i32 to index
      memref.store %m, %a[%at] : memref<64xi32>
    }
  }
  return
}
