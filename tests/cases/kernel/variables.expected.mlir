module {
  func.func @variables(%a: memref<12xf32> {llvm.noalias}, %n: index) -> (f32, index) attributes {itypes = "__", otypes = "__"} {
    %window = memref.alloca() : memref<3xf32>
    %cst = arith.constant 0.0e+00 : f32
    affine.for %window_init0 = 0 to 3 {
      affine.store %cst, %window[%window_init0] : memref<3xf32>
    } {loop_name = "window_init0"}
    %cst_1 = arith.constant 0xFF800000 : f32
    %cst_2 = arith.constant -1 : index
    %10, %11 = affine.for %i = 0 to 12 iter_args(%best = %cst_1, %where = %cst_2) -> (f32, index) {
      affine.for %k = 0 to 2 {
        %0 = affine.load %window[-%k + 1] : memref<3xf32>
        affine.store %0, %window[-%k + 2] : memref<3xf32>
      } {loop_name = "k"}
      %1 = affine.load %a[%i] : memref<12xf32>
      affine.store %1, %window[0] : memref<3xf32>
      %2 = affine.load %window[0] : memref<3xf32>
      %3 = affine.load %window[2] : memref<3xf32>
      %4 = arith.addf %2, %3 : f32
      affine.store %4, %a[%i] : memref<12xf32>
      %5 = affine.load %a[%i] : memref<12xf32>
      %6 = arith.cmpf ogt, %5, %best : f32
      %8, %9 = scf.if %6 -> (f32, index) {
        %7 = affine.load %a[%i] : memref<12xf32>
        scf.yield %7, %i : f32, index
      } else {
        scf.yield %best, %where : f32, index
      }
      affine.yield %8, %9 : f32, index
    } {loop_name = "i"}
    %c0 = arith.constant 0 : index
    %15, %16 = affine.if affine_set<()[s0] : (s0 - 3 >= 0)>()[%n] -> (f32, index) {
      affine.yield %10, %11 : f32, index
    } else {
      %13, %14 = affine.if affine_set<()[s0, s1] : (-s0 + s1 == 0)>()[%n, %11] -> (f32, index) {
        affine.yield %cst, %c0 : f32, index
      } else {
        %12 = arith.negf %10 : f32
        affine.yield %12, %n : f32, index
      }
      affine.yield %13, %14 : f32, index
    }
    return %15, %16 : f32, index
  }
}
