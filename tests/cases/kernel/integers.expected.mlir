module {
  memref.global "private" constant @integers_GRID : memref<2x3xi16> = dense<[[1, -2, 3], [4, 5, -6]]>
  memref.global "private" constant @integers_GRID_1 : memref<3xi16> = dense<[4, 5, -6]>
  func.func @integers(%a: memref<12xi8> {llvm.noalias}, %u: memref<12xi8> {llvm.noalias}, %w: memref<12xi32> {llvm.noalias}, %out: memref<12x14xi32> {llvm.noalias}) attributes {itypes = "suus", otypes = ""} {
    %cst = arith.constant 1 : i8
    %cst_1 = arith.constant -1 : i8
    %cst_2 = arith.constant 0 : i8
    %cst_3 = arith.constant 9 : i8
    %cst_4 = arith.constant -3 : i8
    %cst_5 = arith.constant 5 : i8
    %cst_6 = arith.constant -56 : i8
    %cst_7 = arith.constant 3 : i8
    %cst_8 = arith.constant 50 : i8
    %cst_9 = arith.constant 100 : i8
    %cst_10 = arith.constant 2 : i32
    %cst_11 = arith.constant 300 : i16
    %c2 = arith.constant 2 : index
    %cst_12 = arith.constant -1 : i64
    %c4 = arith.constant 4 : index
    %cst_13 = arith.constant 2 : i8
    %cst_14 = arith.constant 11 : i8
    %cst_15 = arith.constant 7 : i8
    %cst_16 = arith.constant 8 : i8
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
      %3 = arith.cmpi eq, %1, %cst_1 : i8
      %4 = arith.select %3, %cst_2, %2 : i8
      %5 = arith.floordivsi %4, %1 : i8
      %6 = arith.subi %cst_2, %2 : i8
      %7 = arith.select %3, %6, %5 : i8
      %8 = affine.load %a[%i] : memref<12xi8>
      %9 = arith.cmpi eq, %1, %cst_1 : i8
      %10 = arith.select %9, %cst_2, %8 : i8
      %11 = arith.remsi %10, %1 : i8
      %12 = arith.xori %11, %1 : i8
      %13 = arith.cmpi slt, %12, %cst_2 : i8
      %14 = arith.cmpi ne, %11, %cst_2 : i8
      %15 = arith.andi %13, %14 : i1
      %16 = arith.addi %11, %1 : i8
      %17 = arith.select %15, %16, %11 : i8
      %18 = arith.extsi %7 : i8 to i32
      affine.store %18, %out[%i, 0] : memref<12x14xi32>
      %19 = arith.extsi %17 : i8 to i32
      affine.store %19, %out[%i, 1] : memref<12x14xi32>
      %20 = affine.load %a[%i] : memref<12xi8>
      %21 = affine.load %a[%i] : memref<12xi8>
      %22 = arith.muli %20, %21 : i8
      %23 = arith.muli %22, %cst_3 : i8
      %24 = affine.load %a[%i] : memref<12xi8>
      %25 = arith.remsi %24, %cst_4 : i8
      %26 = arith.cmpi sgt, %25, %cst_2 : i8
      %27 = arith.addi %25, %cst_4 : i8
      %28 = arith.select %26, %27, %25 : i8
      %29 = arith.addi %23, %28 : i8
      %30 = affine.load %a[%i] : memref<12xi8>
      %31 = arith.remsi %30, %cst_5 : i8
      %32 = arith.cmpi slt, %31, %cst_2 : i8
      %33 = arith.addi %31, %cst_5 : i8
      %34 = arith.select %32, %33, %31 : i8
      %35 = arith.addi %29, %34 : i8
      %36 = arith.extsi %35 : i8 to i32
      affine.store %36, %out[%i, 2] : memref<12x14xi32>
      %37 = affine.load %u[%i] {unsigned} : memref<12xi8>
      %38 = affine.load %a[%i] : memref<12xi8>
      %39 = arith.extui %37 : i8 to i16
      %40 = arith.extsi %38 : i8 to i16
      %41 = arith.addi %39, %40 : i16
      %42 = arith.extsi %41 : i16 to i32
      affine.store %42, %out[%i, 3] : memref<12x14xi32>
      %43 = affine.load %u[%i] {unsigned} : memref<12xi8>
      %44 = arith.subi %43, %cst_6 {unsigned} : i8
      %45 = arith.divui %44, %cst_7 {unsigned} : i8
      %46 = arith.remui %45, %cst_8 {unsigned} : i8
      %47 = arith.extui %46 : i8 to i32
      affine.store %47, %out[%i, 4] : memref<12x14xi32>
      %48 = affine.load %u[%i] {unsigned} : memref<12xi8>
      %49 = arith.maxui %48, %cst_9 {unsigned} : i8
      %50 = arith.extui %49 : i8 to i32
      %51 = arith.floordivsi %50, %cst_10 : i32
      %52 = affine.load %a[%i] : memref<12xi8>
      %53 = arith.minsi %52, %1 : i8
      %54 = arith.minsi %53, %cst_7 : i8
      %55 = arith.index_cast %54 : i8 to index
      %56 = arith.extsi %51 : i32 to i64
      %57 = arith.index_cast %55 : index to i64
      %58 = arith.addi %56, %57 : i64
      %59 = affine.load %a[%i] : memref<12xi8>
      %60 = arith.subi %cst_2, %59 : i8
      %61 = arith.maxsi %59, %60 : i8
      %62 = arith.extsi %61 : i8 to i64
      %63 = arith.addi %58, %62 : i64
      %64 = arith.trunci %63 : i64 to i32
      affine.store %64, %out[%i, 5] : memref<12x14xi32>
      %65 = affine.load %u[%i] {unsigned} : memref<12xi8>
      %66 = affine.load %a[%i] : memref<12xi8>
      %67 = arith.extui %65 : i8 to i16
      %68 = arith.extsi %66 : i8 to i16
      %69 = arith.cmpi sgt, %67, %68 : i16
      %70 = affine.load %u[%i] {unsigned} : memref<12xi8>
      %71 = arith.extui %70 {unsigned} : i8 to i16
      %72 = arith.cmpi ult, %71, %cst_11 : i16
      %73 = arith.index_castui %72 : i1 to index
      %74 = arith.muli %c2, %73 : index
      %75 = arith.index_castui %69 : i1 to index
      %76 = arith.addi %75, %74 : index
      %77 = affine.load %w[%i] {unsigned} : memref<12xi32>
      %78 = arith.extui %77 : i32 to i64
      %79 = arith.cmpi sge, %78, %cst_12 : i64
      %80 = arith.index_castui %79 : i1 to index
      %81 = arith.muli %c4, %80 : index
      %82 = arith.addi %76, %81 : index
      %83 = arith.index_cast %82 : index to i32
      affine.store %83, %out[%i, 6] : memref<12x14xi32>
      %84 = affine.load %a[%i] : memref<12xi8>
      %85 = arith.shrsi %84, %cst_13 : i8
      %86 = affine.load %u[%i] {unsigned} : memref<12xi8>
      %87 = affine.load %u[%i] {unsigned} : memref<12xi8>
      %88 = arith.remui %87, %cst_14 {unsigned} : i8
      %89 = arith.minui %88, %cst_15 {unsigned} : i8
      %90 = arith.shli %86, %89 {unsigned} : i8
      %91 = arith.cmpi ult, %88, %cst_16 : i8
      %92 = arith.select %91, %90, %cst_2 {unsigned} : i8
      %93 = arith.extsi %85 : i8 to i16
      %94 = arith.extui %92 : i8 to i16
      %95 = arith.xori %93, %94 : i16
      %96 = affine.load %a[%i] : memref<12xi8>
      %97 = arith.shrsi %96, %cst_15 : i8
      %98 = arith.extsi %97 : i8 to i16
      %99 = arith.xori %95, %98 : i16
      %100 = arith.extsi %99 : i16 to i32
      affine.store %100, %out[%i, 7] : memref<12x14xi32>
      %101 = affine.load %u[%i] {unsigned} : memref<12xi8>
      %102 = arith.xori %101, %cst_1 {unsigned} : i8
      %103 = affine.load %GRID[%i mod 2, %i mod 3] : memref<2x3xi16>
      %104 = arith.muli %103, %103 : i16
      %105 = arith.extui %102 : i8 to i16
      %106 = arith.addi %105, %104 : i16
      %107 = arith.extsi %106 : i16 to i32
      affine.store %107, %out[%i, 8] : memref<12x14xi32>
      %108 = affine.load %w[%i] {unsigned} : memref<12xi32>
      %109 = arith.muli %108, %cst_17 {unsigned} : i32
      %110 = arith.shrui %109, %cst_18 {unsigned} : i32
      affine.store %110, %out[%i, 9] : memref<12x14xi32>
      %111 = affine.load %a[%i] : memref<12xi8>
      %112 = arith.sitofp %111 : i8 to f64
      %113 = arith.divf %112, %cst_19 : f64
      %114 = arith.mulf %113, %cst_20 : f64
      %115 = arith.fptosi %114 : f64 to i32
      affine.store %115, %out[%i, 10] : memref<12x14xi32>
      %116 = affine.load %a[%i] : memref<12xi8>
      %117 = arith.extsi %116 : i8 to i16
      %118 = arith.muli %117, %cst_21 : i16
      %119 = arith.extsi %118 : i16 to i32
      affine.store %119, %out[%i, 11] : memref<12x14xi32>
      %120 = arith.muli %i, %i : index
      %121 = arith.subi %120, %c20 : index
      %122 = arith.floordivsi %121, %c7 : index
      %123 = arith.muli %i, %i : index
      %124 = arith.subi %123, %c20 : index
      %125 = arith.remsi %124, %c7 : index
      %126 = arith.cmpi slt, %125, %c0 : index
      %127 = arith.addi %125, %c7 : index
      %128 = arith.select %126, %127, %125 : index
      %129 = arith.addi %122, %128 : index
      %130 = arith.index_cast %129 : index to i32
      affine.store %130, %out[%i, 12] : memref<12x14xi32>
      %131 = affine.load %u[%i] {unsigned} : memref<12xi8>
      %132 = arith.remui %131, %cst_7 {unsigned} : i8
      %133 = arith.index_castui %132 : i8 to index
      %134 = memref.load %GRID_1[%133] : memref<3xi16>
      %135 = arith.extsi %134 : i16 to i32
      affine.store %135, %out[%i, 13] : memref<12x14xi32>
    } {loop_name = "i"}
    return
  }
}
