// RUN: opt --passes slp
// Expect: 4 lanes, no shuffles; both operands are shifts, so only look-ahead to the loads finds the order.
func.func @kernel(%A: memref<4xi32> {llvm.noalias}, %B: memref<4xi32> {llvm.noalias}, %C: memref<4xi32> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %k1 = arith.constant 1 : i32
  %k2 = arith.constant 2 : i32
  %k3 = arith.constant 3 : i32
  %k4 = arith.constant 4 : i32
  // A[0] = (B[0] << 1) & (C[0] << 2)
  %0 = memref.load %B[%c0] : memref<4xi32>
  %1 = arith.shli %0, %k1 : i32
  %2 = memref.load %C[%c0] : memref<4xi32>
  %3 = arith.shli %2, %k2 : i32
  %4 = arith.andi %1, %3 : i32
  memref.store %4, %A[%c0] : memref<4xi32>
  // A[1] = (C[1] << 3) & (B[1] << 4)
  %5 = memref.load %C[%c1] : memref<4xi32>
  %6 = arith.shli %5, %k3 : i32
  %7 = memref.load %B[%c1] : memref<4xi32>
  %8 = arith.shli %7, %k4 : i32
  %9 = arith.andi %6, %8 : i32
  memref.store %9, %A[%c1] : memref<4xi32>
  // A[2] = (B[2] << 1) & (C[2] << 2)
  %10 = memref.load %B[%c2] : memref<4xi32>
  %11 = arith.shli %10, %k1 : i32
  %12 = memref.load %C[%c2] : memref<4xi32>
  %13 = arith.shli %12, %k2 : i32
  %14 = arith.andi %11, %13 : i32
  memref.store %14, %A[%c2] : memref<4xi32>
  // A[3] = (C[3] << 3) & (B[3] << 4)
  %15 = memref.load %C[%c3] : memref<4xi32>
  %16 = arith.shli %15, %k3 : i32
  %17 = memref.load %B[%c3] : memref<4xi32>
  %18 = arith.shli %17, %k4 : i32
  %19 = arith.andi %16, %18 : i32
  memref.store %19, %A[%c3] : memref<4xi32>
  return
}
