module {
  memref.global "private" constant @convolution_TAPS : memref<3xf32> = dense<[1.0e-01, 7.0e-01, 2.0e-01]>
  func.func @convolution(%image: memref<6x6xf32> {llvm.noalias}, %out: memref<6x6xf32> {llvm.noalias}) attributes {itypes = "__", otypes = ""} {
    %cst = arith.constant 0.0e+00 : f32
    %TAPS = memref.get_global @convolution_TAPS : memref<3xf32>
    affine.for %i = 0 to 6 {
      affine.for %j = 0 to 6 {
        %6 = affine.for %p = 0 to 3 iter_args(%total = %cst) -> (f32) {
          %5 = affine.for %q = 0 to 3 iter_args(%total_1 = %total) -> (f32) {
            %4 = affine.if affine_set<(d0, d1, d2, d3) : (d0 + d1 - 1 >= 0, -d0 - d1 + 6 >= 0, d2 + d3 - 1 >= 0, -d2 - d3 + 6 >= 0)>(%i, %p, %j, %q) -> f32 {
              %0 = affine.load %image[%i + %p - 1, %j + %q - 1] : memref<6x6xf32>
              %1 = affine.load %TAPS[%q] : memref<3xf32>
              %2 = arith.mulf %0, %1 : f32
              %3 = arith.addf %total_1, %2 : f32
              affine.yield %3 : f32
            } else {
              affine.yield %total_1 : f32
            }
            affine.yield %4 : f32
          } {loop_name = "q"}
          affine.yield %5 : f32
        } {loop_name = "p"}
        affine.store %6, %out[%i, %j] : memref<6x6xf32>
      } {loop_name = "j"}
    } {loop_name = "i"}
    return
  }
}
