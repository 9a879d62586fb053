// RUN: schedule --noalias unroll_and_jam("i", 2)
module {
  func.func @product(%a: memref<5x4xf32> {llvm.noalias}, %b: memref<4x6xf32> {llvm.noalias}, %c: memref<5x6xf32> {llvm.noalias}) attributes {itypes = "___", otypes = ""} {
    %cst = arith.constant 0.0e+00 : f32
    affine.for %i = 0 to 4 step 2 {
      %i_0 = affine.apply affine_map<(d0) -> (d0 + 1)>(%i)
      affine.for %j = 0 to 6 {
        %0:2 = affine.for %k = 0 to 4 iter_args(%carried = %cst, %carried_0 = %cst) -> (f32, f32) {
          %0 = affine.load %a[%i, %k] : memref<5x4xf32>
          %1 = affine.load %b[%k, %j] : memref<4x6xf32>
          %2 = arith.mulf %0, %1 : f32
          %3 = arith.addf %carried, %2 : f32
          %5 = affine.load %a[%i_0, %k] : memref<5x4xf32>
          %6 = affine.load %b[%k, %j] : memref<4x6xf32>
          %7 = arith.mulf %5, %6 : f32
          %8 = arith.addf %carried_0, %7 : f32
          affine.yield %3, %8 : f32, f32
        } {loop_name = "k"}
        affine.store %0#0, %c[%i, %j] : memref<5x6xf32>
        affine.store %0#1, %c[%i_0, %j] : memref<5x6xf32>
      } {loop_name = "j"}
    } {loop_name = "i"}
    affine.for %i = 4 to 5 {
      affine.for %j = 0 to 6 {
        %4 = affine.for %k = 0 to 4 iter_args(%acc = %cst) -> (f32) {
          %0 = affine.load %a[%i, %k] : memref<5x4xf32>
          %1 = affine.load %b[%k, %j] : memref<4x6xf32>
          %2 = arith.mulf %0, %1 : f32
          %3 = arith.addf %acc, %2 : f32
          affine.yield %3 : f32
        } {loop_name = "k_1"}
        affine.store %4, %c[%i, %j] : memref<5x6xf32>
      } {loop_name = "j_1"}
    } {loop_name = "i_rest"}
    return
  }
}
