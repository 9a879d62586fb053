// RUN: opt
// Both spellings name one global.
// EXPECT: scf.if == 2
memref.global "private" @g : memref<4xi32> = dense<1>
func.func @f(%o: memref<4xi32>, %c: i1, %k: i32) {
  %g = memref.get_global @g : memref<4xi32>
  %p = memref.get_global @"\67" : memref<4xi32>
  %z = arith.constant 77 : i32
  scf.if %c { affine.store %k, %g[0] : memref<4xi32> }
  %x = affine.load %p[0] : memref<4xi32>
  scf.if %c { affine.store %z, %g[0] : memref<4xi32> }
  affine.store %x, %o[0] : memref<4xi32>
  return
}
