// RUN: opt --passes inline-elementals
// The tensor has a size query and two extracts, and its body is one cheap conversion.
// It must be inlined at both extracts and its size replaced by the extent.
// EXPECT: tensor.generate <= 0
func.func @kernel(%n: index) -> i32 {
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %extent = arith.addi %n, %c5 : index
  %last = arith.subi %extent, %c1 : index
  %v = arith.index_cast %c1 : index to i32
  %v_0 = arith.index_cast %last : index to i32
  %d = arith.subi %v_0, %v : i32
  return %d : i32
}
