// RUN: opt --passes raise-affine --explain
// EXPECT: scf.if == 2
func.func @f(%a: memref<16xi32>, %n: i32, %flag: i1) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c3 = arith.constant 3 : i32
  %c16 = arith.constant 16 : i32
  %false = arith.constant false
  scf.for %i = %c0 to %c16 step %c1 : i32 {
    %at = arith.index_cast %i : i32 to index
    %above = arith.cmpi ugt, %i, %c3 : i32
    %below = arith.cmpi sle, %i, %n : i32
    %both = arith.andi %above, %below : i1
    scf.if %both {
      memref.store %c0, %a[%at] : memref<16xi32>
    }
    %short = scf.if %above -> i1 {
      %rest = arith.remsi %i, %c3 : i32
      %whole = arith.cmpi eq, %rest, %c0 : i32
      scf.yield %whole : i1
    } else {
      scf.yield %false : i1
    }
    scf.if %short {
      memref.store %c1, %a[%at] : memref<16xi32>
    }
    %other = arith.cmpi ne, %i, %n : i32
    %either = arith.ori %other, %above : i1
    %r:2 = scf.if %either -> (i32, i32) {
      scf.yield %c1, %n : i32, i32
    } else {
      scf.yield %i, %c3 : i32, i32
    }
    %mixed = arith.andi %other, %above : i1
    scf.if %mixed {
      memref.store %r#0, %a[%at] : memref<16xi32>
    }
    scf.if %flag {
      memref.store %r#1, %a[%at] : memref<16xi32>
    }
  }
  return
}
