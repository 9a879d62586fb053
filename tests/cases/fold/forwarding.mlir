// RUN: opt --passes fold --explain
// EXPECT: affine.load == 4
func.func @f(%a: memref<8xi32>, %b: memref<8xi32>, %n: index, %x: i32, %y: i32, %c: i1)
    -> (i32, i32, i32, i32, i32) {
  affine.store %x, %a[symbol(%n)] : memref<8xi32>
  affine.store %y, %a[symbol(%n) + 1] : memref<8xi32>
  %stored = memref.load %a[%n] : memref<8xi32>
  affine.store %y, %a[3] : memref<8xi32>
  %perhaps_same = affine.load %a[symbol(%n)] : memref<8xi32>
  %again = affine.load %a[symbol(%n)] : memref<8xi32>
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
  return %stored, %perhaps_same, %again, %perhaps_alias, %either : i32, i32, i32, i32, i32
}
