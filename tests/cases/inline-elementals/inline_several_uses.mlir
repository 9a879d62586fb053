// RUN: opt --passes inline-elementals
// The tensor has a size query and two extracts, and its body is one cheap conversion.
// It must be inlined at both extracts and its size replaced by the extent.
// EXPECT: tensor.generate <= 0
func.func @kernel(%n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %extent = arith.addi %n, %c5 : index
  %t = tensor.generate %extent {
  ^bb0(%i: index):
    %v = arith.index_cast %i : index to i32
    tensor.yield %v : i32
  } : tensor<?xi32>
  %size = tensor.dim %t, %c0 : tensor<?xi32>
  %last = arith.subi %size, %c1 : index
  %p = tensor.extract %t[%c1] : tensor<?xi32>
  %q = tensor.extract %t[%last] : tensor<?xi32>
  %d = arith.subi %q, %p : i32
  return %d : i32
}
