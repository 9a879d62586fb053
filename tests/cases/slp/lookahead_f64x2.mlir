// RUN: opt --passes slp
// Expect: 2 lanes, no shuffles; operands of mulf and addf are swapped at two depths.
func.func @kernel(%A: memref<2xf64> {llvm.noalias}, %B: memref<2xf64> {llvm.noalias}, %C: memref<2xf64> {llvm.noalias}, %D: memref<2xf64> {llvm.noalias}, %E: memref<2xf64> {llvm.noalias}, %F: memref<2xf64> {llvm.noalias}, %G: memref<2xf64> {llvm.noalias}, %H: memref<2xf64> {llvm.noalias}, %I: memref<2xf64> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // A[0] = (B[0] - C[0]) * (D[0] - E[0]) + (F[0] - G[0]) * (H[0] - I[0])
  %0 = memref.load %B[%c0] : memref<2xf64>
  %1 = memref.load %C[%c0] : memref<2xf64>
  %2 = arith.subf %0, %1 : f64
  %3 = memref.load %D[%c0] : memref<2xf64>
  %4 = memref.load %E[%c0] : memref<2xf64>
  %5 = arith.subf %3, %4 : f64
  %6 = arith.mulf %2, %5 : f64
  %7 = memref.load %F[%c0] : memref<2xf64>
  %8 = memref.load %G[%c0] : memref<2xf64>
  %9 = arith.subf %7, %8 : f64
  %10 = memref.load %H[%c0] : memref<2xf64>
  %11 = memref.load %I[%c0] : memref<2xf64>
  %12 = arith.subf %10, %11 : f64
  %13 = arith.mulf %9, %12 : f64
  %14 = arith.addf %6, %13 : f64
  memref.store %14, %A[%c0] : memref<2xf64>
  // A[1] = (H[1] - I[1]) * (F[1] - G[1]) + (D[1] - E[1]) * (B[1] - C[1])
  %15 = memref.load %H[%c1] : memref<2xf64>
  %16 = memref.load %I[%c1] : memref<2xf64>
  %17 = arith.subf %15, %16 : f64
  %18 = memref.load %F[%c1] : memref<2xf64>
  %19 = memref.load %G[%c1] : memref<2xf64>
  %20 = arith.subf %18, %19 : f64
  %21 = arith.mulf %17, %20 : f64
  %22 = memref.load %D[%c1] : memref<2xf64>
  %23 = memref.load %E[%c1] : memref<2xf64>
  %24 = arith.subf %22, %23 : f64
  %25 = memref.load %B[%c1] : memref<2xf64>
  %26 = memref.load %C[%c1] : memref<2xf64>
  %27 = arith.subf %25, %26 : f64
  %28 = arith.mulf %24, %27 : f64
  %29 = arith.addf %21, %28 : f64
  memref.store %29, %A[%c1] : memref<2xf64>
  return
}
