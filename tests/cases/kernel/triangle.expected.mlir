module {
  func.func @triangle(%alpha: f32, %a: memref<8x6xf32> {llvm.noalias}, %c: memref<8x8xf32> {llvm.noalias}) attributes {itypes = "___", otypes = ""} {
    %row = memref.alloca() : memref<6xf32>
    %cst = arith.constant 0.0e+00 : f32
    affine.for %row_init0 = 0 to 6 {
      affine.store %cst, %row[%row_init0] : memref<6xf32>
    } {loop_name = "row_init0"}
    %cst_1 = arith.constant 5.0e-01 : f32
    affine.for %i = 0 to 8 {
      affine.for %k = 0 to 6 {
        %0 = affine.load %a[%i, %k] : memref<8x6xf32>
        %1 = arith.mulf %alpha, %0 : f32
        affine.store %1, %row[%k] : memref<6xf32>
      } {loop_name = "k"}
      affine.for %j = 0 to affine_map<(d0) -> (d0 + 1)>(%i) {
        %2 = affine.load %c[%i, %j] : memref<8x8xf32>
        %3 = arith.mulf %2, %cst_1 : f32
        affine.store %3, %c[%i, %j] : memref<8x8xf32>
        affine.for %k_1 = 0 to 6 {
          %4 = affine.load %c[%i, %j] : memref<8x8xf32>
          %5 = affine.load %row[%k_1] : memref<6xf32>
          %6 = affine.load %a[%j, %k_1] : memref<8x6xf32>
          %7 = arith.mulf %5, %6 : f32
          %8 = arith.addf %4, %7 : f32
          affine.store %8, %c[%i, %j] : memref<8x8xf32>
        } {loop_name = "k_1"}
      } {loop_name = "j"}
    } {loop_name = "i"}
    return
  }
}
