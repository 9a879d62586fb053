// RUN: schedule --noalias skew("i", "j").interchange("i", "j")
module {
  func.func @wave(%a: memref<9x9xf32> {llvm.noalias}) attributes {itypes = "_", otypes = ""} {
    affine.for %j = 2 to 15 {
      affine.for %i = max affine_map<(d0) -> (1, d0 - 7)>(%j) to min affine_map<(d0) -> (8, d0)>(%j) {
        %j_0 = affine.apply affine_map<(d0, d1) -> (-d0 + d1)>(%i, %j)
        %0 = affine.load %a[%i - 1, %j_0 + 1] : memref<9x9xf32>
        %1 = affine.load %a[%i, %j_0 - 1] : memref<9x9xf32>
        %2 = arith.addf %0, %1 : f32
        affine.store %2, %a[%i, %j_0] : memref<9x9xf32>
      } {loop_name = "i"}
    } {loop_name = "j"}
    return
  }
}
