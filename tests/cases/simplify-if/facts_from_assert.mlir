// RUN: opt --explain
// EXPECT: affine.if == 0
// EXPECT: scf.if == 0
func.func @f(%a: memref<32xi32>, %n: i32) {
  %z = arith.constant 0 : i32
  %c = arith.cmpi sgt, %n, %z : i32
  cf.assert %c, "n"
  scf.if %c { affine.store %z, %a[0] : memref<32xi32> }
  return
}
