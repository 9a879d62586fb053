// RUN: schedule --noalias buffer_at("a", "i", double=True)
module {
  func.func @product(%a: memref<5x4xf32> {llvm.noalias}, %b: memref<4x6xf32> {llvm.noalias}, %c: memref<5x6xf32> {llvm.noalias}) attributes {itypes = "___", otypes = ""} {
    %cst = arith.constant 0.0e+00 : f32
    affine.for %i = 0 to 5 {
      %a_buffer = memref.alloca() : memref<4xf32>
      affine.for %a_in = 0 to 4 {
        %copied = affine.load %a[%i, %a_in] : memref<5x4xf32>
        affine.store %copied, %a_buffer[%a_in] : memref<4xf32>
      } {loop_name = "a_in", pipeline_ii = 1 : i32}
      affine.for %j = 0 to 6 {
        %4 = affine.for %k = 0 to 4 iter_args(%acc = %cst) -> (f32) {
          %0 = affine.load %a_buffer[%k] : memref<4xf32>
          %1 = affine.load %b[%k, %j] : memref<4x6xf32>
          %2 = arith.mulf %0, %1 : f32
          %3 = arith.addf %acc, %2 : f32
          affine.yield %3 : f32
        } {loop_name = "k"}
        affine.store %4, %c[%i, %j] : memref<5x6xf32>
      } {loop_name = "j"}
    } {loop_name = "i", dataflow}
    return
  }
}
