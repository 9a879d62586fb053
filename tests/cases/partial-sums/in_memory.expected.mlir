// RUN: schedule --noalias partial_sums("j", 2)
module {
  func.func @total(%a: memref<6x4xi32> {llvm.noalias}, %t: memref<1xi32> {llvm.noalias}) attributes {itypes = "ss", otypes = ""} {
    affine.for %i = 0 to 6 {
      %0 = affine.load %t[0] : memref<1xi32>
      %neutral = arith.constant 0 : i32
      %3:2 = affine.for %j = 0 to 4 iter_args(%carried = %0, %carried_0 = %neutral) -> (i32, i32) {
        %1 = affine.load %a[%i, %j] : memref<6x4xi32>
        %2 = arith.addi %carried, %1 : i32
        affine.yield %carried_0, %2 : i32, i32
      } {loop_name = "j"}
      %sum = arith.addi %3#0, %3#1 : i32
      affine.store %sum, %t[0] : memref<1xi32>
    } {loop_name = "i"}
    return
  }
}
