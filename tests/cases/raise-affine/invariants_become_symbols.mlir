// RUN: opt --passes raise-affine --explain
// EXPECT: scf.for == 1
func.func @f(%a: memref<?xi32>, %n: i32, %m: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  scf.for %t = %c0 to %c2 step %c1 : i32 {
    %half = arith.divsi %n, %c2 : i32
    %area = arith.muli %n, %m : i32
    %end = arith.addi %area, %t overflow<nsw> : i32
    scf.for %i = %half to %end step %c1 : i32 {
      %at = arith.index_cast %i : i32 to index
      memref.store %t, %a[%at] : memref<?xi32>
    }
    %first = arith.constant 0 : index
    %one = arith.constant 1 : index
    %size = memref.dim %a, %first : memref<?xi32>
    scf.for %i = %one to %size step %one {
      memref.store %n, %a[%i] : memref<?xi32>
    }
  }
  // Computed earlier, this quotient could divide by zero.
  scf.for %t = %c0 to %m step %c1 : i32 {
    %share = arith.divsi %n, %m : i32
    scf.for %i = %c0 to %share step %c1 : i32 {
      affine.store %i, %a[0] : memref<?xi32>
    }
  }
  return
}
