// RUN: opt --explain
// EXPECT: affine.if == 0
// EXPECT: scf.if == 0
func.func @f(%n: index) -> i32 {
  %z = arith.constant 0 : i32
  %a = memref.alloc(%n) : memref<?xi32>
  affine.for %i = 0 to %n {
    affine.store %z, %a[%i] : memref<?xi32>
  }
  return %z : i32
}
// dim_of_alloc.mlir:10:5: remark: removed: %n >= %i + 1 is always true, given %n >= %i + 1 [simplify-if]
