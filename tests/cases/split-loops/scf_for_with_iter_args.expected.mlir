// RUN: opt --passes split-loops
// EXPECT: scf.if == 0
func.func @fold(%n: i32, %k: i32) -> i32 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c20 = arith.constant 20 : i32
  %end = arith.minsi %n, %c20 : i32
  %cut = arith.minsi %k, %end : i32
  %cut_0 = arith.maxsi %k, %c0 : i32
  %result_0 = scf.for %i = %c0 to %cut step %c1 iter_args(%s = %c1) -> (i32) : i32 {
    %sum = arith.addi %s, %i : i32
    scf.yield %sum : i32
  }
  %result = scf.for %i = %cut_0 to %end step %c1 iter_args(%s = %result_0) -> (i32) : i32 {
    %product = arith.muli %s, %i : i32
    scf.yield %product : i32
  }
  return %result : i32
}
