// RUN: opt --passes split-loops
// EXPECT: scf.if == 0
// The loop cannot end at n + 1, which may overflow.
func.func @prefix(%out: memref<8xi32>, %n: index, %x: i32) {
  affine.for %i = 0 to 8 {
    %within = arith.cmpi sle, %i, %n : index
    scf.if %within {
      affine.store %x, %out[%i] : memref<8xi32>
    }
  }
  return
}
