// RUN: opt --explain
// EXPECT: affine.if == 0
// EXPECT: scf.if == 0
func.func @f(%n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %z = arith.constant 0 : i32
  %a = memref.alloc(%n) : memref<?xi32>
  %d = memref.dim %a, %c0 : memref<?xi32>
  affine.for %i = 0 to %n {
    affine.if affine_set<(d0)[s0] : (s0 - d0 - 1 >= 0)>(%i)[%d] { affine.store %z, %a[%i] : memref<?xi32> }
  }
  return %z : i32
}
