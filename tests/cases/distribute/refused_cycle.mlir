// RUN: schedule --noalias distribute("i")
module {
  func.func @chain(%a: memref<8xf32> {llvm.noalias}, %b: memref<8xf32> {llvm.noalias}) attributes {itypes = "__", otypes = ""} {
    %cst = arith.constant 1.0e+00 : f32
    affine.for %i = 1 to 8 {
      %0 = affine.load %b[%i - 1] : memref<8xf32>
      affine.store %0, %a[%i] : memref<8xf32>
      %1 = affine.load %a[%i] : memref<8xf32>
      %2 = arith.addf %1, %cst : f32
      affine.store %2, %b[%i] : memref<8xf32>
    } {loop_name = "i"}
    return
  }
}
