// RUN: opt --passes merge-if
// EXPECT: scf.if == 1
func.func @f(%a0: memref<4xi32>, %c: i1, %k: i32) {
  %l = memref.alloca() : memref<4xi32>
  %a = memref.assume_alignment %a0, 4 : memref<4xi32>
  scf.if %c { affine.store %k, %l[0] : memref<4xi32>
    affine.store %k, %l[1] : memref<4xi32>
  }
  return
}
