module {
  memref.global "private" constant @integers_GRID : memref<2x3xi16> = dense<[[1, -2, 3], [4, 5, -6]]>
  memref.global "private" constant @integers_GRID_1 : memref<3xi16> = dense<[4, 5, -6]>
  func.func @integers(%a: memref<12xi8> {llvm.noalias}, %u: memref<12xi8> {llvm.noalias}, %w: memref<12xi32> {llvm.noalias}, %out: memref<12x14xi32> {llvm.noalias}) attributes {itypes = "suus", otypes = ""} {
    %cst = arith.constant 1 : i8
    %cst_1 = arith.constant 0 : i8
    %cst_2 = arith.constant 9 : i8
    %cst_3 = arith.constant -3 : i8
    %cst_4 = arith.constant 5 : i8
    %cst_5 = arith.constant -56 : i8
    %cst_6 = arith.constant 3 : i8
    %cst_7 = arith.constant 50 : i8
    %cst_8 = arith.constant 100 : i8
    %cst_9 = arith.constant 2 : i32
    %cst_10 = arith.constant 300 : i16
    %c2 = arith.constant 2 : index
    %cst_11 = arith.constant -1 : i64
    %c4 = arith.constant 4 : index
    %cst_12 = arith.constant 2 : i8
    %cst_13 = arith.constant 11 : i8
    %cst_14 = arith.constant 7 : i8
    %cst_15 = arith.constant 8 : i8
    %cst_16 = arith.constant -1 : i8
    %GRID = memref.get_global @integers_GRID : memref<2x3xi16>
    %cst_17 = arith.constant -1640531535 : i32
    %cst_18 = arith.constant 20 : i32
    %cst_19 = arith.constant 4.0e+00 : f64
    %cst_20 = arith.constant 3.0e+00 : f64
    %cst_21 = arith.constant 100 : i16
    %c20 = arith.constant 20 : index
    %c7 = arith.constant 7 : index
    %c0 = arith.constant 0 : index
    %GRID_1 = memref.get_global @integers_GRID_1 : memref<3xi16>
    affine.for %i = 0 to 12 {
      %0 = affine.load %a[-%i + 11] : memref<12xi8>
      %1 = arith.ori %0, %cst : i8
      %2 = affine.load %a[%i] : memref<12xi8>
      %3 = arith.floordivsi %2, %1 : i8
      %4 = affine.load %a[%i] : memref<12xi8>
      %5 = arith.remsi %4, %1 : i8
      %6 = arith.xori %5, %1 : i8
      %7 = arith.cmpi slt, %6, %cst_1 : i8
      %8 = arith.cmpi ne, %5, %cst_1 : i8
      %9 = arith.andi %7, %8 : i1
      %10 = arith.addi %5, %1 : i8
      %11 = arith.select %9, %10, %5 : i8
      %12 = arith.extsi %3 : i8 to i32
      affine.store %12, %out[%i, 0] : memref<12x14xi32>
      %13 = arith.extsi %11 : i8 to i32
      affine.store %13, %out[%i, 1] : memref<12x14xi32>
      %14 = affine.load %a[%i] : memref<12xi8>
      %15 = affine.load %a[%i] : memref<12xi8>
      %16 = arith.muli %14, %15 : i8
      %17 = arith.muli %16, %cst_2 : i8
      %18 = affine.load %a[%i] : memref<12xi8>
      %19 = arith.remsi %18, %cst_3 : i8
      %20 = arith.cmpi sgt, %19, %cst_1 : i8
      %21 = arith.addi %19, %cst_3 : i8
      %22 = arith.select %20, %21, %19 : i8
      %23 = arith.addi %17, %22 : i8
      %24 = affine.load %a[%i] : memref<12xi8>
      %25 = arith.remsi %24, %cst_4 : i8
      %26 = arith.cmpi slt, %25, %cst_1 : i8
      %27 = arith.addi %25, %cst_4 : i8
      %28 = arith.select %26, %27, %25 : i8
      %29 = arith.addi %23, %28 : i8
      %30 = arith.extsi %29 : i8 to i32
      affine.store %30, %out[%i, 2] : memref<12x14xi32>
      %31 = affine.load %u[%i] {unsigned} : memref<12xi8>
      %32 = affine.load %a[%i] : memref<12xi8>
      %33 = arith.extui %31 : i8 to i16
      %34 = arith.extsi %32 : i8 to i16
      %35 = arith.addi %33, %34 : i16
      %36 = arith.extsi %35 : i16 to i32
      affine.store %36, %out[%i, 3] : memref<12x14xi32>
      %37 = affine.load %u[%i] {unsigned} : memref<12xi8>
      %38 = arith.subi %37, %cst_5 {unsigned} : i8
      %39 = arith.divui %38, %cst_6 {unsigned} : i8
      %40 = arith.remui %39, %cst_7 {unsigned} : i8
      %41 = arith.extui %40 : i8 to i32
      affine.store %41, %out[%i, 4] : memref<12x14xi32>
      %42 = affine.load %u[%i] {unsigned} : memref<12xi8>
      %43 = arith.maxui %42, %cst_8 {unsigned} : i8
      %44 = arith.extui %43 : i8 to i32
      %45 = arith.floordivsi %44, %cst_9 : i32
      %46 = affine.load %a[%i] : memref<12xi8>
      %47 = arith.minsi %46, %1 : i8
      %48 = arith.minsi %47, %cst_6 : i8
      %49 = arith.index_cast %48 : i8 to index
      %50 = arith.extsi %45 : i32 to i64
      %51 = arith.index_cast %49 : index to i64
      %52 = arith.addi %50, %51 : i64
      %53 = affine.load %a[%i] : memref<12xi8>
      %54 = arith.subi %cst_1, %53 : i8
      %55 = arith.maxsi %53, %54 : i8
      %56 = arith.extsi %55 : i8 to i64
      %57 = arith.addi %52, %56 : i64
      %58 = arith.trunci %57 : i64 to i32
      affine.store %58, %out[%i, 5] : memref<12x14xi32>
      %59 = affine.load %u[%i] {unsigned} : memref<12xi8>
      %60 = affine.load %a[%i] : memref<12xi8>
      %61 = arith.extui %59 : i8 to i16
      %62 = arith.extsi %60 : i8 to i16
      %63 = arith.cmpi sgt, %61, %62 : i16
      %64 = affine.load %u[%i] {unsigned} : memref<12xi8>
      %65 = arith.extui %64 {unsigned} : i8 to i16
      %66 = arith.cmpi ult, %65, %cst_10 : i16
      %67 = arith.index_castui %66 : i1 to index
      %68 = arith.muli %c2, %67 : index
      %69 = arith.index_castui %63 : i1 to index
      %70 = arith.addi %69, %68 : index
      %71 = affine.load %w[%i] {unsigned} : memref<12xi32>
      %72 = arith.extui %71 : i32 to i64
      %73 = arith.cmpi sge, %72, %cst_11 : i64
      %74 = arith.index_castui %73 : i1 to index
      %75 = arith.muli %c4, %74 : index
      %76 = arith.addi %70, %75 : index
      %77 = arith.index_cast %76 : index to i32
      affine.store %77, %out[%i, 6] : memref<12x14xi32>
      %78 = affine.load %a[%i] : memref<12xi8>
      %79 = arith.shrsi %78, %cst_12 : i8
      %80 = affine.load %u[%i] {unsigned} : memref<12xi8>
      %81 = affine.load %u[%i] {unsigned} : memref<12xi8>
      %82 = arith.remui %81, %cst_13 {unsigned} : i8
      %83 = arith.minui %82, %cst_14 {unsigned} : i8
      %84 = arith.shli %80, %83 {unsigned} : i8
      %85 = arith.cmpi ult, %82, %cst_15 : i8
      %86 = arith.select %85, %84, %cst_1 {unsigned} : i8
      %87 = arith.extsi %79 : i8 to i16
      %88 = arith.extui %86 : i8 to i16
      %89 = arith.xori %87, %88 : i16
      %90 = affine.load %a[%i] : memref<12xi8>
      %91 = arith.shrsi %90, %cst_14 : i8
      %92 = arith.extsi %91 : i8 to i16
      %93 = arith.xori %89, %92 : i16
      %94 = arith.extsi %93 : i16 to i32
      affine.store %94, %out[%i, 7] : memref<12x14xi32>
      %95 = affine.load %u[%i] {unsigned} : memref<12xi8>
      %96 = arith.xori %95, %cst_16 {unsigned} : i8
      %97 = affine.load %GRID[%i mod 2, %i mod 3] : memref<2x3xi16>
      %98 = arith.muli %97, %97 : i16
      %99 = arith.extui %96 : i8 to i16
      %100 = arith.addi %99, %98 : i16
      %101 = arith.extsi %100 : i16 to i32
      affine.store %101, %out[%i, 8] : memref<12x14xi32>
      %102 = affine.load %w[%i] {unsigned} : memref<12xi32>
      %103 = arith.muli %102, %cst_17 {unsigned} : i32
      %104 = arith.shrui %103, %cst_18 {unsigned} : i32
      affine.store %104, %out[%i, 9] : memref<12x14xi32>
      %105 = affine.load %a[%i] : memref<12xi8>
      %106 = arith.sitofp %105 : i8 to f64
      %107 = arith.divf %106, %cst_19 : f64
      %108 = arith.mulf %107, %cst_20 : f64
      %109 = arith.fptosi %108 : f64 to i32
      affine.store %109, %out[%i, 10] : memref<12x14xi32>
      %110 = affine.load %a[%i] : memref<12xi8>
      %111 = arith.extsi %110 : i8 to i16
      %112 = arith.muli %111, %cst_21 : i16
      %113 = arith.extsi %112 : i16 to i32
      affine.store %113, %out[%i, 11] : memref<12x14xi32>
      %114 = arith.muli %i, %i : index
      %115 = arith.subi %114, %c20 : index
      %116 = arith.floordivsi %115, %c7 : index
      %117 = arith.muli %i, %i : index
      %118 = arith.subi %117, %c20 : index
      %119 = arith.remsi %118, %c7 : index
      %120 = arith.cmpi slt, %119, %c0 : index
      %121 = arith.addi %119, %c7 : index
      %122 = arith.select %120, %121, %119 : index
      %123 = arith.addi %116, %122 : index
      %124 = arith.index_cast %123 : index to i32
      affine.store %124, %out[%i, 12] : memref<12x14xi32>
      %125 = affine.load %u[%i] {unsigned} : memref<12xi8>
      %126 = arith.remui %125, %cst_6 {unsigned} : i8
      %127 = arith.index_castui %126 : i8 to index
      %128 = memref.load %GRID_1[%127] : memref<3xi16>
      %129 = arith.extsi %128 : i16 to i32
      affine.store %129, %out[%i, 13] : memref<12x14xi32>
    } {loop_name = "i"}
    return
  }
}
