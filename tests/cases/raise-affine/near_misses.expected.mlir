// RUN: opt --passes raise-affine --explain
// EXPECT: memref.store == 4
// EXPECT: scf.if == 2
// EXPECT: scf.for == 3
func.func @f(%a: memref<256xi8>, %n: i8, %wide: index, %step: index) {
  %c0 = arith.constant 0 : i8
  %c1 = arith.constant 1 : i8
  %c4 = arith.constant 4 : i8
  %false = arith.constant false
  %power = arith.shli %c1, %n : i8
  affine.for %i = 0 to 100 {
    %i_i8 = arith.index_cast %i : index to i8
    %at = arith.index_cast %i_i8 : i8 to index
    // This product wraps around.
    %wraps = arith.muli %i_i8, %c4 : i8
    %wrapped = arith.index_castui %wraps : i8 to index
    memref.store %i_i8, %a[%wrapped] : memref<256xi8>
    %data = affine.load %a[%i] : memref<256xi8>
    %where = arith.index_castui %data : i8 to index
    memref.store %n, %a[%where] : memref<256xi8>
    %gap = arith.subi %i_i8, %n overflow<nsw> : i8
    %low = arith.andi %gap, %c1 : i8
    %parity = arith.index_cast %low : i8 to index
    memref.store %n, %a[%parity] : memref<256xi8>
    memref.store %n, %a[%at] {my.volatile} : memref<256xi8>
    %before = arith.cmpi slt, %at, %wide : index
    scf.if %before {
      affine.store %i_i8, %a[0] : memref<256xi8>
    }
    %small = arith.cmpi slt, %n, %c4 : i8
    %within = arith.cmpi slt, %i_i8, %power : i8
    %both = arith.select %small, %within, %false : i1
    scf.if %both {
      affine.store %i_i8, %a[1] : memref<256xi8>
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
// near_misses.mlir:12:3: remark: raised to affine.for [raise-affine]
// near_misses.mlir:17:5: remark: not raised: unsigned(%wraps) may wrap around, or is affine only in pieces [raise-affine]
// near_misses.mlir:18:5: remark: raised to affine.load [raise-affine]
// near_misses.mlir:20:5: remark: not raised: unsigned(%data) may wrap around, or is affine only in pieces [raise-affine]
// near_misses.mlir:24:5: remark: not raised: in (%i - %n) mod 2, the dividend may be negative [raise-affine]
// near_misses.mlir:25:5: remark: not raised: it has an attribute whose meaning is unknown [raise-affine]
// near_misses.mlir:27:5: remark: not raised: -%i + %wide - 1 could overflow an index [raise-affine]
// near_misses.mlir:33:5: remark: not raised: %power may be poison where the condition does not look at it [raise-affine]
// near_misses.mlir:37:3: remark: not raised: it is unsigned, and a bound may have its sign bit set [raise-affine]
// near_misses.mlir:40:3: remark: not raised: it has an attribute whose meaning is unknown [raise-affine]
// near_misses.mlir:43:3: remark: not raised: its step is not a positive constant [raise-affine]
