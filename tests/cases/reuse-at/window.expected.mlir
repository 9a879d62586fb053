// RUN: schedule --noalias reuse_at("t", "j")
module {
  func.func @two(%a: memref<10xf32> {llvm.noalias}, %b: memref<8xf32> {llvm.noalias}) attributes {itypes = "__", otypes = ""} {
    %t = memref.alloca() : memref<10xf32>
    %cst = arith.constant 2.0e+00 : f32
    affine.for %i = 0 to 10 {
      %0 = affine.load %a[%i] : memref<10xf32>
      %1 = arith.mulf %0, %cst : f32
      affine.store %1, %t[%i] : memref<10xf32>
    } {loop_name = "i"}
    %t_window = memref.alloca() : memref<3xf32>
    affine.for %j = -2 to 8 {
      affine.for %t_window_shift = 0 to 2 {
        %copied = affine.load %t_window[%t_window_shift + 1] : memref<3xf32>
        affine.store %copied, %t_window[%t_window_shift] : memref<3xf32>
      } {loop_name = "t_window_shift"}
      %copied = affine.load %t[%j + 2] : memref<10xf32>
      affine.store %copied, %t_window[2] : memref<3xf32>
      affine.if affine_set<(d0) : (d0 >= 0)>(%j) {
        %2 = affine.load %t_window[0] : memref<3xf32>
        %3 = affine.load %t_window[2] : memref<3xf32>
        %4 = arith.addf %2, %3 : f32
        affine.store %4, %b[%j] : memref<8xf32>
      }
    } {loop_name = "j"}
    return
  }
}
