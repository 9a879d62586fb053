module {
  func.func @floats(%x: memref<12xf64> {llvm.noalias}, %y: memref<12xf32> {llvm.noalias}, %h: memref<12xf16> {llvm.noalias}, %out: memref<12x8xf64> {llvm.noalias}) attributes {itypes = "____", otypes = ""} {
    %cst = arith.constant 1.0e-01 : f64
    %cst_1 = arith.constant 0.0e+00 : f64
    %cst_2 = arith.constant 1.0e+00 : f64
    %cst_3 = arith.constant 5.0e-01 : f64
    %cst_4 = arith.constant -7.0e-01 : f64
    %cst_5 = arith.constant 1.0e-01 : f32
    %cst_6 = arith.constant 3.141592653589793e+00 : f64
    %cst_7 = arith.constant 5.0e-01 : f32
    %cst_8 = arith.constant 3.0e-01 : f16
    %cst_9 = arith.constant 0xFF800000 : f32
    %cst_10 = arith.constant 3 : i32
    affine.for %i = 0 to 12 {
      %0 = affine.load %x[%i] : memref<12xf64>
      %1 = arith.remf %0, %cst : f64
      %2 = arith.cmpf olt, %1, %cst_1 : f64
      %3 = arith.cmpf olt, %cst, %cst_1 : f64
      %4 = arith.xori %2, %3 : i1
      %5 = arith.cmpf une, %1, %cst_1 : f64
      %6 = arith.andi %4, %5 : i1
      %7 = arith.subf %0, %1 : f64
      %8 = arith.divf %7, %cst : f64
      %9 = arith.subf %8, %cst_2 : f64
      %10 = arith.select %6, %9, %8 : f64
      %11 = math.floor %10 : f64
      %12 = arith.subf %10, %11 : f64
      %13 = arith.cmpf ogt, %12, %cst_3 : f64
      %14 = arith.addf %11, %cst_2 : f64
      %15 = arith.select %13, %14, %11 : f64
      %16 = arith.divf %0, %cst : f64
      %17 = math.copysign %15, %16 : f64
      %18 = affine.load %x[%i] : memref<12xf64>
      %19 = arith.remf %18, %cst_4 : f64
      %20 = arith.cmpf olt, %19, %cst_1 : f64
      %21 = arith.cmpf olt, %cst_4, %cst_1 : f64
      %22 = arith.xori %20, %21 : i1
      %23 = arith.cmpf une, %19, %cst_1 : f64
      %24 = arith.andi %22, %23 : i1
      %25 = arith.addf %19, %cst_4 : f64
      %26 = arith.select %24, %25, %19 : f64
      %27 = math.copysign %26, %cst_4 : f64
      affine.store %17, %out[%i, 0] : memref<12x8xf64>
      affine.store %27, %out[%i, 1] : memref<12x8xf64>
      %28 = affine.load %y[%i] : memref<12xf32>
      %29 = arith.mulf %28, %cst_5 : f32
      %30 = arith.index_cast %i : index to i64
      %31 = arith.sitofp %30 : i64 to f32
      %32 = arith.addf %29, %31 : f32
      %33 = arith.extf %32 : f32 to f64
      affine.store %33, %out[%i, 2] : memref<12x8xf64>
      %34 = affine.load %x[%i] : memref<12xf64>
      %35 = math.absf %34 : f64
      %36 = math.sqrt %35 : f64
      %37 = affine.load %x[%i] : memref<12xf64>
      %38 = arith.mulf %37, %37 : f64
      %39 = arith.negf %38 : f64
      %40 = math.exp %39 : f64
      %41 = arith.addf %36, %40 : f64
      %42 = affine.load %x[%i] : memref<12xf64>
      %43 = math.atan2 %42, %cst_6 : f64
      %44 = arith.addf %41, %43 : f64
      affine.store %44, %out[%i, 3] : memref<12x8xf64>
      %45 = affine.load %x[%i] : memref<12xf64>
      %46 = math.floor %45 : f64
      %47 = arith.fptosi %46 : f64 to i64
      %48 = arith.index_cast %47 : i64 to index
      %49 = affine.load %y[%i] : memref<12xf32>
      %50 = math.ceil %49 : f32
      %51 = arith.fptosi %50 : f32 to i64
      %52 = arith.index_cast %51 : i64 to index
      %53 = affine.load %x[%i] : memref<12xf64>
      %54 = math.roundeven %53 : f64
      %55 = arith.fptosi %54 : f64 to i64
      %56 = arith.index_cast %55 : i64 to index
      %57 = arith.muli %52, %56 : index
      %58 = arith.addi %48, %57 : index
      %59 = affine.load %y[%i] : memref<12xf32>
      %60 = arith.fptosi %59 : f32 to i64
      %61 = arith.index_cast %60 : i64 to index
      %62 = arith.addi %58, %61 : index
      %63 = arith.index_cast %62 : index to i64
      %64 = arith.sitofp %63 : i64 to f64
      affine.store %64, %out[%i, 4] : memref<12x8xf64>
      %65 = affine.load %y[%i] : memref<12xf32>
      %66 = arith.cmpf ogt, %cst_7, %65 : f32
      %67 = arith.select %66, %cst_7, %65 : f32
      %68 = affine.load %x[%i] : memref<12xf64>
      %69 = affine.load %x[0] : memref<12xf64>
      %70 = arith.cmpf olt, %69, %68 : f64
      %71 = arith.select %70, %69, %68 : f64
      %72 = arith.extf %67 : f32 to f64
      %73 = arith.mulf %72, %71 : f64
      affine.store %73, %out[%i, 5] : memref<12x8xf64>
      %74 = affine.load %h[%i] : memref<12xf16>
      %75 = arith.mulf %74, %cst_8 : f16
      %76 = affine.load %y[%i] : memref<12xf32>
      %77 = arith.extf %75 : f16 to f32
      %78 = arith.addf %77, %76 : f32
      %79 = arith.extf %78 : f32 to f64
      affine.store %79, %out[%i, 6] : memref<12x8xf64>
      %80 = affine.load %y[%i] : memref<12xf32>
      %81 = arith.cmpf ogt, %80, %cst_9 : f32
      %91 = scf.if %81 -> f64 {
        %82 = affine.load %y[%i] : memref<12xf32>
        %83 = arith.extf %82 : f32 to f64
        %84 = arith.sitofp %cst_10 : i32 to f64
        %85 = arith.mulf %83, %84 : f64
        %86 = affine.load %x[%i] : memref<12xf64>
        %87 = arith.truncf %86 : f64 to f32
        %88 = arith.extf %87 : f32 to f64
        %89 = arith.addf %85, %88 : f64
        scf.yield %89 : f64
      } else {
        %90 = affine.load %x[%i] : memref<12xf64>
        scf.yield %90 : f64
      }
      affine.store %91, %out[%i, 7] : memref<12x8xf64>
    } {loop_name = "i"}
    return
  }
}
