// RUN: schedule --noalias stream("t")
module {
  func.func @two(%a: memref<10xf32> {llvm.noalias}, %b: memref<8xf32> {llvm.noalias}) attributes {itypes = "__", otypes = ""} {
    %t = memref.alloca() : memref<10xf32>
    %cst = arith.constant 2.0e+00 : f32
    affine.for %i = 0 to 10 {
      %0 = affine.load %a[%i] : memref<10xf32>
      %1 = arith.mulf %0, %cst : f32
      affine.store %1, %t[%i] : memref<10xf32>
    } {loop_name = "i"}
    affine.for %j = 0 to 8 {
      %2 = affine.load %t[%j] : memref<10xf32>
      %3 = affine.load %t[%j + 2] : memref<10xf32>
      %4 = arith.addf %2, %3 : f32
      affine.store %4, %b[%j] : memref<8xf32>
    } {loop_name = "j"}
    return
  }
}
