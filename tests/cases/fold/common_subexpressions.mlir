// RUN: opt --passes fold --explain
// EXPECT: arith.addi == 3
// EXPECT: arith.addf == 2
// EXPECT: arith.muli == 3
func.func @f(%a: memref<8xi32>, %x: i32, %y: i32, %u: f32, %v: f32, %c: i1) -> (f32, f32, i32) {
  %sum = arith.addi %x, %y : i32
  %flagged = arith.addi %x, %y overflow<nsw> : i32
  %marked = arith.addi %x, %y {unsigned} : i32
  affine.store %sum, %a[0] : memref<8xi32>
  affine.store %flagged, %a[1] : memref<8xi32>
  affine.store %marked, %a[2] : memref<8xi32>
  scf.if %c {
    %swapped = arith.addi %y, %x : i32
    %product = arith.muli %swapped, %x : i32
    affine.store %product, %a[3] : memref<8xi32>
  } else {
    %product = arith.muli %sum, %x : i32
    affine.store %product, %a[4] : memref<8xi32>
  }
  %product = arith.muli %sum, %x : i32
  %first = arith.addf %u, %v : f32
  %second = arith.addf %v, %u : f32
  return %first, %second, %product : f32, f32, i32
}
