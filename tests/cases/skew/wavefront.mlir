// RUN: schedule --noalias skew("i", "j").interchange("i", "j")
module {
  func.func @wave(%a: memref<9x9xf32> {llvm.noalias}) attributes {itypes = "_", otypes = ""} {
    affine.for %i = 1 to 8 {
      affine.for %j = 1 to 8 {
        %0 = affine.load %a[%i - 1, %j + 1] : memref<9x9xf32>
        %1 = affine.load %a[%i, %j - 1] : memref<9x9xf32>
        %2 = arith.addf %0, %1 : f32
        affine.store %2, %a[%i, %j] : memref<9x9xf32>
      } {loop_name = "j"}
    } {loop_name = "i"}
    return
  }
}
