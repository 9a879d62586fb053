// RUN: opt --passes slp
// Expect: 4 lanes, no shuffles; fastmath allows reassociation.
func.func @kernel(%A: memref<4xf64> {llvm.noalias}, %B: memref<4xf64> {llvm.noalias}, %C: memref<4xf64> {llvm.noalias}, %D: memref<4xf64> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  // A[0] = (B[0] + C[0]) + D[0]
  %0 = memref.load %B[%c0] : memref<4xf64>
  %1 = memref.load %C[%c0] : memref<4xf64>
  %2 = arith.addf %0, %1 fastmath<reassoc,nsz> : f64
  %3 = memref.load %D[%c0] : memref<4xf64>
  %4 = arith.addf %2, %3 fastmath<reassoc,nsz> : f64
  memref.store %4, %A[%c0] : memref<4xf64>
  // A[1] = (D[1] + B[1]) + C[1]
  %5 = memref.load %D[%c1] : memref<4xf64>
  %6 = memref.load %B[%c1] : memref<4xf64>
  %7 = arith.addf %5, %6 fastmath<reassoc,nsz> : f64
  %8 = memref.load %C[%c1] : memref<4xf64>
  %9 = arith.addf %7, %8 fastmath<reassoc,nsz> : f64
  memref.store %9, %A[%c1] : memref<4xf64>
  // A[2] = (C[2] + D[2]) + B[2]
  %10 = memref.load %C[%c2] : memref<4xf64>
  %11 = memref.load %D[%c2] : memref<4xf64>
  %12 = arith.addf %10, %11 fastmath<reassoc,nsz> : f64
  %13 = memref.load %B[%c2] : memref<4xf64>
  %14 = arith.addf %12, %13 fastmath<reassoc,nsz> : f64
  memref.store %14, %A[%c2] : memref<4xf64>
  // A[3] = B[3] + (D[3] + C[3])
  %15 = memref.load %B[%c3] : memref<4xf64>
  %16 = memref.load %D[%c3] : memref<4xf64>
  %17 = memref.load %C[%c3] : memref<4xf64>
  %18 = arith.addf %16, %17 fastmath<reassoc,nsz> : f64
  %19 = arith.addf %15, %18 fastmath<reassoc,nsz> : f64
  memref.store %19, %A[%c3] : memref<4xf64>
  return
}
