module {
  func.func @bounds(%a: memref<12xi32> {llvm.noalias}, %n: index, %m: i32) attributes {itypes = "s_s", otypes = ""} {
    %c3 = arith.constant 3 : index
    %c4 = arith.constant 4 : index
    %c1 = arith.constant 1 : index
    affine.for %t = 0 to 12 step 5 {
      affine.for %i = max affine_map<(d0) -> (d0, 1)>(%t) to min affine_map<(d0)[s0] -> (d0 + 5, 12, s0 + 8)>(%t)[%n] {
        %0 = affine.load %a[%i] : memref<12xi32>
        %1 = affine.load %a[%i - 1] : memref<12xi32>
        %2 = arith.addi %0, %1 : i32
        affine.store %2, %a[%i] : memref<12xi32>
      } {loop_name = "i"}
      affine.for %i_1 = max affine_map<(d0) -> (-d0 - 3, -11)>(%t) to min affine_map<(d0) -> (-d0 + 2, 0)>(%t) step 2 {
        %3 = affine.load %a[-%i_1] : memref<12xi32>
        %4 = arith.extsi %3 : i32 to i64
        %5 = affine.apply affine_map<(d0) -> (-d0)>(%i_1)
        %6 = arith.index_cast %5 : index to i64
        %7 = arith.subi %4, %6 : i64
        %8 = arith.trunci %7 : i64 to i32
        affine.store %8, %a[-%i_1] : memref<12xi32>
      } {loop_name = "i_1"}
      %9 = arith.minsi %t, %c3 : index
      %10 = arith.maxsi %t, %c4 : index
      scf.for %i_2 = %9 to %10 step %c1 {
        %11 = memref.load %a[%i_2] : memref<12xi32>
        %12 = arith.extsi %11 : i32 to i64
        %13 = arith.index_cast %t : index to i64
        %14 = arith.xori %12, %13 : i64
        %15 = arith.trunci %14 : i64 to i32
        memref.store %15, %a[%i_2] : memref<12xi32>
      } {loop_name = "i_2"}
    } {loop_name = "t"}
    %cst = arith.constant 1 : i32
    %16 = arith.subi %m, %cst : i32
    %17 = arith.index_cast %16 : i32 to index
    %c0 = arith.constant 0 : index
    %cst_1 = arith.constant 2 : i32
    affine.for %i_3 = 0 to affine_map<()[s0] -> (-s0 + 11)>()[%17] step 3 {
      %19 = affine.if affine_set<(d0) : (-d0 + 11 == 0)>(%i_3) -> index {
        affine.yield %c0 : index
      } else {
        %18 = affine.apply affine_map<(d0) -> (-d0 + 10)>(%i_3)
        affine.yield %18 : index
      }
      %20 = memref.load %a[%19] : memref<12xi32>
      %21 = arith.muli %20, %cst_1 : i32
      affine.store %21, %a[-%i_3 + 11] : memref<12xi32>
    } {loop_name = "i_3"}
    %cst_2 = arith.constant 5 : i32
    %cst_3 = arith.constant 0 : i32
    %c6 = arith.constant 6 : index
    affine.for %i_4 = 0 to 4 {
      %22 = affine.load %a[%i_4] : memref<12xi32>
      %23 = arith.remsi %22, %cst_2 : i32
      %24 = arith.cmpi slt, %23, %cst_3 : i32
      %25 = arith.addi %23, %cst_2 : i32
      %26 = arith.select %24, %25, %23 : i32
      %27 = arith.index_cast %26 : i32 to index
      %28 = arith.subi %c0, %27 : index
      scf.for %j = %28 to %c1 step %c1 {
        %29 = arith.subi %c0, %j : index
        scf.for %k = %29 to %c6 step %c1 {
          %30 = arith.addi %k, %c4 : index
          %31 = memref.load %a[%30] : memref<12xi32>
          %32 = affine.load %a[11] : memref<12xi32>
          %33 = arith.index_cast %29 : index to i64
          %34 = arith.extsi %32 : i32 to i64
          %35 = arith.subi %33, %34 : i64
          %36 = arith.extsi %31 : i32 to i64
          %37 = arith.addi %36, %35 : i64
          %38 = arith.trunci %37 : i64 to i32
          memref.store %38, %a[%30] : memref<12xi32>
        } {loop_name = "k"}
      } {loop_name = "j"}
    } {loop_name = "i_4"}
    return
  }
}
