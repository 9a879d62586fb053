// RUN: opt --explain
// EXPECT: affine.if == 0
// EXPECT: scf.if == 0
func.func @f(%a: memref<32xi32>, %n: i32) {
  %z = arith.constant 0 : i32
  %c = arith.cmpi sgt, %n, %z : i32
  cf.assert %c, "n"
  affine.store %z, %a[0] : memref<32xi32>
  return
}
// facts_from_assert.mlir:8:3: remark: removed: %n >= 1 is always true, given %n >= 1 [simplify-if]
