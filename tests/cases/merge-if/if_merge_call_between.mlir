// RUN: opt --passes simplify-if,merge-if --noalias
// The call between the conditionals reads and writes the cell that both of them update.
// Neither conditional may be moved across it.
#big = affine_set<()[s0] : (s0 - 4 >= 0)>
func.func private @triple(%M: memref<1xi32>) {
  %three = arith.constant 3 : i32
  %v = affine.load %M[0] : memref<1xi32>
  %t = arith.muli %v, %three : i32
  affine.store %t, %M[0] : memref<1xi32>
  return
}
func.func @kernel(%A: memref<1xi32>, %n: index) {
  %five = arith.constant 5 : i32
  affine.if #big()[%n] {
    affine.store %five, %A[0] : memref<1xi32>
  }
  func.call @triple(%A) : (memref<1xi32>) -> ()
  affine.if #big()[%n] {
    %v = affine.load %A[0] : memref<1xi32>
    %s = arith.addi %v, %five : i32
    affine.store %s, %A[0] : memref<1xi32>
  }
  return
}
