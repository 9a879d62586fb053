// RUN: opt --explain
// EXPECT: affine.if == 0
// EXPECT: scf.if == 0
func.func @f(%a: memref<32xi32>, %n: i32) {
  %z = arith.constant 0 : i32
  %c = arith.cmpi sgt, %n, %z : i32
  cf.cond_br %c, ^t, ^e
^t:
  affine.store %z, %a[0] : memref<32xi32>
  cf.br ^e
^e:
  return
}
// facts_from_branch.mlir:9:3: remark: removed: %n >= 1 is always true, given %n >= 1 [simplify-if]
