// RUN: opt --passes slp
// Trap: subf operands must not be swapped; blend the loads, unless scalar code is no longer.
func.func @kernel(%A: memref<2xf64> {llvm.noalias}, %B: memref<2xf64> {llvm.noalias}, %C: memref<2xf64> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // A[0] = B[0] - C[0]
  %0 = memref.load %B[%c0] : memref<2xf64>
  %1 = memref.load %C[%c0] : memref<2xf64>
  %2 = arith.subf %0, %1 : f64
  memref.store %2, %A[%c0] : memref<2xf64>
  // A[1] = C[1] - B[1]
  %3 = memref.load %C[%c1] : memref<2xf64>
  %4 = memref.load %B[%c1] : memref<2xf64>
  %5 = arith.subf %3, %4 : f64
  memref.store %5, %A[%c1] : memref<2xf64>
  return
}
