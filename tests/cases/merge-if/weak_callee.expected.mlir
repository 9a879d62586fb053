// RUN: opt
// The linker may replace the empty callee by one that writes the array.
// EXPECT: scf.if == 2
func.func @hook(%a: memref<4xi32>) attributes {llvm.linkage = #llvm.linkage<weak>} {
  return
}
func.func @f(%a: memref<4xi32>, %c: i1, %x: i32, %y: i32) {
  scf.if %c { affine.store %x, %a[0] : memref<4xi32> }
  func.call @hook(%a) : (memref<4xi32>) -> ()
  scf.if %c { affine.store %y, %a[1] : memref<4xi32> }
  return
}
