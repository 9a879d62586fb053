// RUN: schedule --noalias interchange("j", "k")
module {
  func.func @product(%a: memref<5x4xf32> {llvm.noalias}, %b: memref<4x6xf32> {llvm.noalias}, %c: memref<5x6xf32> {llvm.noalias}) attributes {itypes = "___", otypes = ""} {
    %cst = arith.constant 0.0e+00 : f32
    affine.for %i = 0 to 5 {
      %acc_each = memref.alloca() : memref<6xf32>
      affine.for %k = 0 to 4 {
        affine.for %j = 0 to 6 {
          affine.if affine_set<(d0) : (d0 == 0)>(%k) {
            affine.store %cst, %acc_each[%j] : memref<6xf32>
          }
          %acc = affine.load %acc_each[%j] : memref<6xf32>
          %0 = affine.load %a[%i, %k] : memref<5x4xf32>
          %1 = affine.load %b[%k, %j] : memref<4x6xf32>
          %2 = arith.mulf %0, %1 : f32
          %3 = arith.addf %acc, %2 : f32
          affine.store %3, %acc_each[%j] : memref<6xf32>
          affine.if affine_set<(d0) : (d0 - 3 == 0)>(%k) {
            %acc_0 = affine.load %acc_each[%j] : memref<6xf32>
            affine.store %acc_0, %c[%i, %j] : memref<5x6xf32>
          }
        } {loop_name = "j"}
      } {loop_name = "k"}
    } {loop_name = "i"}
    return
  }
}
