// RUN: opt --passes slp
// Trap: each lane loads what the lane before stored; one vector load of A[0..3] is wrong.
func.func @kernel(%A: memref<5xi32> {llvm.noalias}, %B: memref<5xi32> {llvm.noalias}, %C: memref<5xi32> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  // A[1] = A[0] * B[0] + C[0]
  %0 = memref.load %A[%c0] : memref<5xi32>
  %1 = memref.load %B[%c0] : memref<5xi32>
  %2 = arith.muli %0, %1 : i32
  %3 = memref.load %C[%c0] : memref<5xi32>
  %4 = arith.addi %2, %3 : i32
  memref.store %4, %A[%c1] : memref<5xi32>
  // A[2] = A[1] * B[1] + C[1]
  %5 = memref.load %A[%c1] : memref<5xi32>
  %6 = memref.load %B[%c1] : memref<5xi32>
  %7 = arith.muli %5, %6 : i32
  %8 = memref.load %C[%c1] : memref<5xi32>
  %9 = arith.addi %7, %8 : i32
  memref.store %9, %A[%c2] : memref<5xi32>
  // A[3] = A[2] * B[2] + C[2]
  %10 = memref.load %A[%c2] : memref<5xi32>
  %11 = memref.load %B[%c2] : memref<5xi32>
  %12 = arith.muli %10, %11 : i32
  %13 = memref.load %C[%c2] : memref<5xi32>
  %14 = arith.addi %12, %13 : i32
  memref.store %14, %A[%c3] : memref<5xi32>
  // A[4] = A[3] * B[3] + C[3]
  %15 = memref.load %A[%c3] : memref<5xi32>
  %16 = memref.load %B[%c3] : memref<5xi32>
  %17 = arith.muli %15, %16 : i32
  %18 = memref.load %C[%c3] : memref<5xi32>
  %19 = arith.addi %17, %18 : i32
  memref.store %19, %A[%c4] : memref<5xi32>
  return
}
