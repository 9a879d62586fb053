// RUN: schedule --noalias flatten("i", "j")
module {
  func.func @total(%a: memref<6x4xi32> {llvm.noalias}, %t: memref<1xi32> {llvm.noalias}) attributes {itypes = "ss", otypes = ""} {
    affine.for %i_j = 0 to 24 {
      %j = affine.apply affine_map<(d0) -> (d0 mod 4)>(%i_j)
      %i = affine.apply affine_map<(d0) -> (d0 floordiv 4)>(%i_j)
      %0 = affine.load %t[0] : memref<1xi32>
      %1 = affine.load %a[%i, %j] : memref<6x4xi32>
      %2 = arith.addi %0, %1 : i32
      affine.store %2, %t[0] : memref<1xi32>
    } {loop_name = "i_j"}
    return
  }
}
