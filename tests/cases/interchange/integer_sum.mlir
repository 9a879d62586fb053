// RUN: schedule --noalias interchange("i", "j")
module {
  func.func @total(%a: memref<6x4xi32> {llvm.noalias}, %t: memref<1xi32> {llvm.noalias}) attributes {itypes = "ss", otypes = ""} {
    affine.for %i = 0 to 6 {
      affine.for %j = 0 to 4 {
        %0 = affine.load %t[0] : memref<1xi32>
        %1 = affine.load %a[%i, %j] : memref<6x4xi32>
        %2 = arith.addi %0, %1 : i32
        affine.store %2, %t[0] : memref<1xi32>
      } {loop_name = "j"}
    } {loop_name = "i"}
    return
  }
}
