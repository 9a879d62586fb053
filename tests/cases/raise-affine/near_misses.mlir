// RUN: opt --passes raise-affine --explain
// EXPECT: memref.store == 4
// EXPECT: scf.if == 2
// EXPECT: scf.for == 3
func.func @f(%a: memref<256xi8>, %n: i8, %wide: index, %step: index) {
  %c0 = arith.constant 0 : i8
  %c1 = arith.constant 1 : i8
  %c4 = arith.constant 4 : i8
  %c100 = arith.constant 100 : i8
  %false = arith.constant false
  %power = arith.shli %c1, %n : i8
  scf.for %i = %c0 to %c100 step %c1 : i8 {
    %at = arith.index_cast %i : i8 to index
    // This product wraps around.
    %wraps = arith.muli %i, %c4 : i8
    %wrapped = arith.index_castui %wraps : i8 to index
    memref.store %i, %a[%wrapped] : memref<256xi8>
    %data = memref.load %a[%at] : memref<256xi8>
    %where = arith.index_castui %data : i8 to index
    memref.store %n, %a[%where] : memref<256xi8>
    %gap = arith.subi %i, %n overflow<nsw> : i8
    %low = arith.andi %gap, %c1 : i8
    %parity = arith.index_cast %low : i8 to index
    memref.store %n, %a[%parity] : memref<256xi8>
    memref.store %n, %a[%at] {my.volatile} : memref<256xi8>
    %before = arith.cmpi slt, %at, %wide : index
    scf.if %before {
      affine.store %i, %a[0] : memref<256xi8>
    }
    %small = arith.cmpi slt, %n, %c4 : i8
    %within = arith.cmpi slt, %i, %power : i8
    %both = arith.select %small, %within, %false : i1
    scf.if %both {
      affine.store %i, %a[1] : memref<256xi8>
    }
  }
  scf.for unsigned %i = %c0 to %n step %c1 : i8 {
    affine.store %i, %a[2] : memref<256xi8>
  }
  scf.for %i = %c0 to %n step %c1 : i8 {
    affine.store %i, %a[3] : memref<256xi8>
  } {my.note}
  scf.for %i = %step to %wide step %step {
    affine.store %n, %a[4] : memref<256xi8>
  }
  return
}
