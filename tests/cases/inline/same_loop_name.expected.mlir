// RUN: schedule --noalias inline("clear")
module {
  func.func @clear(%x: memref<4xf32> {llvm.noalias}) attributes {itypes = "_", otypes = ""} {
    %cst = arith.constant 0.0e+00 : f32
    affine.for %j = 0 to 4 {
      affine.store %cst, %x[%j] : memref<4xf32>
    } {loop_name = "j"}
    return
  }
  func.func @caller(%a: memref<4xf32> {llvm.noalias}, %b: memref<4xf32> {llvm.noalias}) attributes {itypes = "__", otypes = ""} {
    affine.for %j = 0 to 4 {
      %0 = affine.load %a[%j] : memref<4xf32>
      affine.store %0, %b[%j] : memref<4xf32>
    } {loop_name = "j"}
    %cst = arith.constant 0.0e+00 : f32
    affine.for %j = 0 to 4 {
      affine.store %cst, %a[%j] : memref<4xf32>
    } {loop_name = "j_1"}
    return
  }
}
