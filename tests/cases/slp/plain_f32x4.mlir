// RUN: opt --passes slp
// Expect: 4 lanes, no reordering, no shuffles.
func.func @kernel(%A: memref<4xf32> {llvm.noalias}, %B: memref<4xf32> {llvm.noalias}, %C: memref<4xf32> {llvm.noalias}, %D: memref<4xf32> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  // A[0] = B[0] * C[0] + D[0]
  %0 = memref.load %B[%c0] : memref<4xf32>
  %1 = memref.load %C[%c0] : memref<4xf32>
  %2 = arith.mulf %0, %1 : f32
  %3 = memref.load %D[%c0] : memref<4xf32>
  %4 = arith.addf %2, %3 : f32
  memref.store %4, %A[%c0] : memref<4xf32>
  // A[1] = B[1] * C[1] + D[1]
  %5 = memref.load %B[%c1] : memref<4xf32>
  %6 = memref.load %C[%c1] : memref<4xf32>
  %7 = arith.mulf %5, %6 : f32
  %8 = memref.load %D[%c1] : memref<4xf32>
  %9 = arith.addf %7, %8 : f32
  memref.store %9, %A[%c1] : memref<4xf32>
  // A[2] = B[2] * C[2] + D[2]
  %10 = memref.load %B[%c2] : memref<4xf32>
  %11 = memref.load %C[%c2] : memref<4xf32>
  %12 = arith.mulf %10, %11 : f32
  %13 = memref.load %D[%c2] : memref<4xf32>
  %14 = arith.addf %12, %13 : f32
  memref.store %14, %A[%c2] : memref<4xf32>
  // A[3] = B[3] * C[3] + D[3]
  %15 = memref.load %B[%c3] : memref<4xf32>
  %16 = memref.load %C[%c3] : memref<4xf32>
  %17 = arith.mulf %15, %16 : f32
  %18 = memref.load %D[%c3] : memref<4xf32>
  %19 = arith.addf %17, %18 : f32
  memref.store %19, %A[%c3] : memref<4xf32>
  return
}
