module {
  memref.global "private" constant @odd_widths_table_initial : memref<2xi3> = dense<[-1, 1]> {unsigned}
  func.func @odd_widths(%a: memref<2xi12> {llvm.noalias}, %x: i5, %big: i70) -> (i5, i70, i1) attributes {itypes = "usu", otypes = "suu"} {
    %table = memref.alloca() {unsigned} : memref<2xi3>
    %table_initial = memref.get_global @odd_widths_table_initial : memref<2xi3> {unsigned}
    affine.for %table_init0 = 0 to 2 {
      %0 = affine.load %table_initial[%table_init0] {unsigned} : memref<2xi3>
      affine.store %0, %table[%table_init0] {unsigned} : memref<2xi3>
    } {loop_name = "table_init0"}
    affine.for %i = 0 to 2 {
      %1 = affine.load %a[%i] {unsigned} : memref<2xi12>
      %2 = affine.load %table[%i] {unsigned} : memref<2xi3>
      %3 = arith.extui %2 {unsigned} : i3 to i12
      %4 = arith.addi %1, %3 {unsigned} : i12
      affine.store %4, %a[%i] {unsigned} : memref<2xi12>
    } {loop_name = "i"}
    %cst = arith.constant 10 : i5
    %5 = arith.addi %x, %cst : i5
    %cst_1 = arith.constant 2 : i70
    %6 = arith.muli %big, %cst_1 {unsigned} : i70
    %7 = arith.index_cast %x : i5 to index
    %cst_2 = arith.constant true
    %cst_3 = arith.constant false
    %8 = affine.if affine_set<()[s0] : (s0 - 1 >= 0)>()[%7] -> i1 {
      affine.yield %cst_2 : i1
    } else {
      affine.yield %cst_3 : i1
    }
    return %5, %6, %8 : i5, i70, i1
  }
}
