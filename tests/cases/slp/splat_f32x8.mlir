// RUN: opt --passes slp
// Expect: 8 lanes, one broadcast of %s, no other shuffles.
func.func @kernel(%A: memref<8xf32> {llvm.noalias}, %B: memref<8xf32> {llvm.noalias}, %C: memref<8xf32> {llvm.noalias}, %s: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %c6 = arith.constant 6 : index
  %c7 = arith.constant 7 : index
  // A[0] = s * B[0] + C[0]
  %0 = memref.load %B[%c0] : memref<8xf32>
  %1 = arith.mulf %s, %0 : f32
  %2 = memref.load %C[%c0] : memref<8xf32>
  %3 = arith.addf %1, %2 : f32
  memref.store %3, %A[%c0] : memref<8xf32>
  // A[1] = C[1] + B[1] * s
  %4 = memref.load %C[%c1] : memref<8xf32>
  %5 = memref.load %B[%c1] : memref<8xf32>
  %6 = arith.mulf %5, %s : f32
  %7 = arith.addf %4, %6 : f32
  memref.store %7, %A[%c1] : memref<8xf32>
  // A[2] = B[2] * s + C[2]
  %8 = memref.load %B[%c2] : memref<8xf32>
  %9 = arith.mulf %8, %s : f32
  %10 = memref.load %C[%c2] : memref<8xf32>
  %11 = arith.addf %9, %10 : f32
  memref.store %11, %A[%c2] : memref<8xf32>
  // A[3] = C[3] + s * B[3]
  %12 = memref.load %C[%c3] : memref<8xf32>
  %13 = memref.load %B[%c3] : memref<8xf32>
  %14 = arith.mulf %s, %13 : f32
  %15 = arith.addf %12, %14 : f32
  memref.store %15, %A[%c3] : memref<8xf32>
  // A[4] = s * B[4] + C[4]
  %16 = memref.load %B[%c4] : memref<8xf32>
  %17 = arith.mulf %s, %16 : f32
  %18 = memref.load %C[%c4] : memref<8xf32>
  %19 = arith.addf %17, %18 : f32
  memref.store %19, %A[%c4] : memref<8xf32>
  // A[5] = C[5] + B[5] * s
  %20 = memref.load %C[%c5] : memref<8xf32>
  %21 = memref.load %B[%c5] : memref<8xf32>
  %22 = arith.mulf %21, %s : f32
  %23 = arith.addf %20, %22 : f32
  memref.store %23, %A[%c5] : memref<8xf32>
  // A[6] = B[6] * s + C[6]
  %24 = memref.load %B[%c6] : memref<8xf32>
  %25 = arith.mulf %24, %s : f32
  %26 = memref.load %C[%c6] : memref<8xf32>
  %27 = arith.addf %25, %26 : f32
  memref.store %27, %A[%c6] : memref<8xf32>
  // A[7] = C[7] + s * B[7]
  %28 = memref.load %C[%c7] : memref<8xf32>
  %29 = memref.load %B[%c7] : memref<8xf32>
  %30 = arith.mulf %s, %29 : f32
  %31 = arith.addf %28, %30 : f32
  memref.store %31, %A[%c7] : memref<8xf32>
  return
}
