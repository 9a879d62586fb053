// RUN: opt --passes fold --explain
// EXPECT: affine.for == 2
// EXPECT: scf.for == 0
// EXPECT: affine.parallel == 0
func.func @f(%a: memref<8x8xi32>, %n: index, %x: i32) -> i32 {
  affine.for %batch = 0 to 1 {  // There is one image.
    affine.for %i = 0 to 8 {
      affine.for %j = affine_map<(d0) -> (d0)>(%i) to min affine_map<(d0) -> (d0 + 2, 8)>(%i) step 2 {
        affine.store %x, %a[%batch, %j] : memref<8x8xi32>
      } {unroll = 0 : i32}
    }
  } {loop_name = "batch"}
  affine.parallel (%i, %j) = (1, 2) to (2, 3) {
    affine.store %x, %a[%i, %j] : memref<8x8xi32>
  }
  // This one may not run at all.
  affine.for %i = 0 to min affine_map<()[s0] -> (1, s0)>()[%n] {
    affine.store %x, %a[7, %i] : memref<8x8xi32>
  }
  %c3 = arith.constant 3 : i32
  %c5 = arith.constant 5 : i32
  %r = scf.for %i = %c3 to %c5 step %c3 iter_args(%s = %x) -> i32 : i32 {
    %t = arith.muli %s, %i : i32
    scf.yield %t : i32
  }
  return %r : i32
}
