// RUN: opt
// Other files may call this copy of the function, with one array twice.
func.func private @g(%a: memref<4xi32>, %b: memref<4xi32>, %c: i1, %k: i32) attributes {llvm.linkage = #llvm.linkage<linkonce_odr>} {
  scf.if %c { affine.store %k, %a[0] : memref<4xi32> }
  %x = affine.load %b[0] : memref<4xi32>
  %y = arith.addi %k, %k : i32
  scf.if %c { affine.store %y, %a[0] : memref<4xi32> }
  affine.store %x, %a[1] : memref<4xi32>
  return
}
func.func @f(%c: i1, %k: i32) {
  %a = memref.alloca() : memref<4xi32>
  %b = memref.alloca() : memref<4xi32>
  call @g(%a,%b,%c,%k) : (memref<4xi32>, memref<4xi32>, i1, i32) -> ()
  return
}
