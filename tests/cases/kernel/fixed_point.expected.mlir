module {
  memref.global "private" constant @fixed_point_TAPS : memref<2xi9> = dense<[1, 2]> {unsigned}
  func.func @fixed_point(%a: memref<4xi8> {llvm.noalias}, %b: memref<4xi7> {llvm.noalias}, %out: memref<4x8xi10> {llvm.noalias}) attributes {itypes = "sus", otypes = "", ifractions = "4,3,5"} {
    %cst = arith.constant 0 : i12
    %cst_1 = arith.constant 2 : i16
    %cst_2 = arith.constant 1 : i10
    %cst_3 = arith.constant 1 : i8
    %18 = arith.extsi %cst_3 : i8 to i16
    %TAPS = memref.get_global @fixed_point_TAPS : memref<2xi9> {unsigned}
    %cst_4 = arith.constant 3 : i17
    %cst_5 = arith.constant 1 : i9
    %cst_6 = arith.constant 0 : i9
    %cst_7 = arith.constant 0 : i8
    %cst_8 = arith.constant 16 : i8
    %cst_9 = arith.constant 4 : i68
    %cst_10 = arith.constant 6.25e-02 : f32
    %cst_11 = arith.constant 1.5e+00 : f32
    %cst_12 = arith.constant 3.2e+01 : f64
    %cst_13 = arith.constant 0 : i7
    %cst_14 = arith.constant 3 : i12
    %cst_15 = arith.constant 0 : i10
    %cst_16 = arith.constant 5 : i10
    %82 = affine.for %i = 0 to 4 iter_args(%total = %cst) -> (i12) {
      %0 = affine.load %a[%i] : memref<4xi8>
      %1 = affine.load %b[%i] {unsigned} : memref<4xi7>
      %2 = arith.extsi %0 : i8 to i15
      %3 = arith.extui %1 : i7 to i15
      %4 = arith.muli %2, %3 : i15
      %5 = arith.extsi %total : i12 to i16
      %6 = arith.shli %5, %cst_1 : i16
      %7 = arith.extsi %4 : i15 to i16
      %8 = arith.addi %6, %7 : i16
      %9 = arith.shrsi %8, %cst_1 : i16
      %10 = arith.trunci %9 : i16 to i12
      %11 = arith.extsi %0 : i8 to i10
      %12 = arith.extui %1 : i7 to i10
      %13 = arith.shli %12, %cst_2 : i10
      %14 = arith.subi %11, %13 : i10
      %15 = arith.shli %14, %cst_2 : i10
      affine.store %15, %out[%i, 0] : memref<4x8xi10>
      %16 = arith.trunci %10 : i12 to i10
      affine.store %16, %out[%i, 1] : memref<4x8xi10>
      %17 = arith.extsi %0 : i8 to i16
      %19 = arith.muli %17, %18 : i16
      %20 = affine.load %TAPS[%i mod 2] {unsigned} : memref<2xi9>
      %21 = arith.extui %1 {unsigned} : i7 to i9
      %22 = arith.muli %20, %21 {unsigned} : i9
      %23 = arith.extsi %19 : i16 to i17
      %24 = arith.extui %22 : i9 to i17
      %25 = arith.shli %24, %cst_4 : i17
      %26 = arith.addi %23, %25 : i17
      %27 = arith.shrsi %26, %cst_4 : i17
      %28 = arith.trunci %27 : i17 to i10
      affine.store %28, %out[%i, 2] : memref<4x8xi10>
      %29 = arith.extsi %0 : i8 to i9
      %30 = arith.extui %1 : i7 to i9
      %31 = arith.shli %30, %cst_5 : i9
      %32 = arith.cmpi slt, %29, %31 : i9
      %47 = scf.if %32 -> i68 {
        %33 = arith.extsi %0 : i8 to i9
        %34 = arith.subi %cst_6, %33 : i9
        %35 = arith.extsi %0 : i8 to i9
        %36 = arith.maxsi %35, %34 : i9
        %37 = arith.extui %1 : i7 to i8
        %38 = arith.subi %cst_7, %37 : i8
        %39 = arith.extsi %38 : i8 to i9
        %40 = arith.shli %39, %cst_5 : i9
        %41 = arith.maxsi %36, %40 : i9
        %44 = arith.extsi %41 : i9 to i68
        scf.yield %44 : i68
      } else {
        %42 = arith.divsi %0, %cst_8 : i8
        %43 = arith.index_cast %42 : i8 to index
        %45 = arith.index_cast %43 : index to i68
        %46 = arith.shli %45, %cst_9 : i68
        scf.yield %46 : i68
      }
      %48 = arith.trunci %47 : i68 to i10
      %49 = arith.shli %48, %cst_2 : i10
      affine.store %49, %out[%i, 3] : memref<4x8xi10>
      %50 = arith.shrsi %0, %cst_3 : i8
      %51 = arith.sitofp %50 : i8 to f32
      %52 = arith.mulf %51, %cst_10 : f32
      %53 = arith.mulf %52, %cst_11 : f32
      %54 = arith.extf %53 : f32 to f64
      %55 = arith.mulf %54, %cst_12 : f64
      %56 = math.floor %55 : f64
      %57 = arith.fptosi %56 : f64 to i64
      %58 = arith.trunci %57 : i64 to i10
      affine.store %58, %out[%i, 4] : memref<4x8xi10>
      %59 = arith.cmpi ne, %1, %cst_13 : i7
      scf.if %59 {
        %60 = arith.extsi %0 : i8 to i12
        %61 = arith.shli %60, %cst_14 : i12
        %62 = arith.extui %1 : i7 to i12
        %63 = arith.divsi %61, %62 : i12
        %64 = arith.extsi %0 : i8 to i10
        %65 = arith.extui %1 : i7 to i10
        %66 = arith.shli %65, %cst_2 : i10
        %67 = arith.floordivsi %64, %66 : i10
        %68 = arith.extsi %0 : i8 to i10
        %69 = arith.extui %1 : i7 to i10
        %70 = arith.shli %69, %cst_2 : i10
        %71 = arith.remsi %68, %70 : i10
        %72 = arith.xori %71, %70 : i10
        %73 = arith.cmpi slt, %72, %cst_15 : i10
        %74 = arith.cmpi ne, %71, %cst_15 : i10
        %75 = arith.andi %73, %74 : i1
        %76 = arith.addi %71, %70 : i10
        %77 = arith.select %75, %76, %71 : i10
        %78 = arith.trunci %63 : i12 to i10
        %79 = arith.shli %78, %cst_2 : i10
        affine.store %79, %out[%i, 5] : memref<4x8xi10>
        %80 = arith.shli %67, %cst_16 : i10
        affine.store %80, %out[%i, 6] : memref<4x8xi10>
        %81 = arith.shli %77, %cst_2 : i10
        affine.store %81, %out[%i, 7] : memref<4x8xi10>
      }
      affine.yield %10 : i12
    } {loop_name = "i"}
    return
  }
}
