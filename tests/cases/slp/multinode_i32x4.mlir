// RUN: opt --passes slp
// Expect: 4 lanes, no shuffles, once the whole chain of andi is reordered as one multi-node.
func.func @kernel(%A: memref<4xi32> {llvm.noalias}, %B: memref<4xi32> {llvm.noalias}, %C: memref<4xi32> {llvm.noalias}, %D: memref<4xi32> {llvm.noalias}, %E: memref<4xi32> {llvm.noalias}, %F: memref<4xi32> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  // A[0] = (B[0] & (C[0] + D[0])) & (E[0] + F[0])
  %0 = memref.load %B[%c0] : memref<4xi32>
  %1 = memref.load %C[%c0] : memref<4xi32>
  %2 = memref.load %D[%c0] : memref<4xi32>
  %3 = arith.addi %1, %2 : i32
  %4 = arith.andi %0, %3 : i32
  %5 = memref.load %E[%c0] : memref<4xi32>
  %6 = memref.load %F[%c0] : memref<4xi32>
  %7 = arith.addi %5, %6 : i32
  %8 = arith.andi %4, %7 : i32
  memref.store %8, %A[%c0] : memref<4xi32>
  // A[1] = ((E[1] + F[1]) & (C[1] + D[1])) & B[1]
  %9 = memref.load %E[%c1] : memref<4xi32>
  %10 = memref.load %F[%c1] : memref<4xi32>
  %11 = arith.addi %9, %10 : i32
  %12 = memref.load %C[%c1] : memref<4xi32>
  %13 = memref.load %D[%c1] : memref<4xi32>
  %14 = arith.addi %12, %13 : i32
  %15 = arith.andi %11, %14 : i32
  %16 = memref.load %B[%c1] : memref<4xi32>
  %17 = arith.andi %15, %16 : i32
  memref.store %17, %A[%c1] : memref<4xi32>
  // A[2] = ((D[2] + C[2]) & B[2]) & (F[2] + E[2])
  %18 = memref.load %D[%c2] : memref<4xi32>
  %19 = memref.load %C[%c2] : memref<4xi32>
  %20 = arith.addi %18, %19 : i32
  %21 = memref.load %B[%c2] : memref<4xi32>
  %22 = arith.andi %20, %21 : i32
  %23 = memref.load %F[%c2] : memref<4xi32>
  %24 = memref.load %E[%c2] : memref<4xi32>
  %25 = arith.addi %23, %24 : i32
  %26 = arith.andi %22, %25 : i32
  memref.store %26, %A[%c2] : memref<4xi32>
  // A[3] = (B[3] & (E[3] + F[3])) & (D[3] + C[3])
  %27 = memref.load %B[%c3] : memref<4xi32>
  %28 = memref.load %E[%c3] : memref<4xi32>
  %29 = memref.load %F[%c3] : memref<4xi32>
  %30 = arith.addi %28, %29 : i32
  %31 = arith.andi %27, %30 : i32
  %32 = memref.load %D[%c3] : memref<4xi32>
  %33 = memref.load %C[%c3] : memref<4xi32>
  %34 = arith.addi %32, %33 : i32
  %35 = arith.andi %31, %34 : i32
  memref.store %35, %A[%c3] : memref<4xi32>
  return
}
