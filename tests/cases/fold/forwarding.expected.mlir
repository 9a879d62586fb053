// RUN: opt --passes fold --explain
// EXPECT: affine.load == 4
func.func @f(%a: memref<8xi32>, %b: memref<8xi32>, %n: index, %x: i32, %y: i32, %c: i1)
    -> (i32, i32, i32, i32, i32) {
  affine.store %x, %a[symbol(%n)] : memref<8xi32>
  affine.store %y, %a[symbol(%n) + 1] : memref<8xi32>
  affine.store %y, %a[3] : memref<8xi32>
  %perhaps_same = affine.load %a[symbol(%n)] : memref<8xi32>
  affine.store %x, %b[0] : memref<8xi32>
  %perhaps_alias = affine.load %a[3] : memref<8xi32>
  scf.if %c {
    affine.store %y, %b[0] : memref<8xi32>
  }
  %either = affine.load %b[0] : memref<8xi32>
  affine.for %i = 0 to 2 {
    %carried = affine.load %b[0] : memref<8xi32>
    %next = arith.addi %carried, %y : i32
    affine.store %next, %b[0] : memref<8xi32>
  }
  return %x, %perhaps_same, %perhaps_same, %perhaps_alias, %either : i32, i32, i32, i32, i32
}
// forwarding.mlir:7:3: remark: removed: it gives %x, as the affine.store on line 5 shows [fold]
// forwarding.mlir:9:3: remark: kept: since the affine.store on line 5, the affine.store on line 8 may have changed it [fold]
// forwarding.mlir:10:3: remark: removed: it gives %perhaps_same, as the affine.load on line 9 shows [fold]
// forwarding.mlir:12:3: remark: kept: since the affine.store on line 8, the affine.store on line 11 may have changed it; if the arguments never overlap, pass --noalias [fold]
// forwarding.mlir:18:5: remark: kept: since the affine.load on line 16, the affine.store on line 20 may have changed it [fold]
