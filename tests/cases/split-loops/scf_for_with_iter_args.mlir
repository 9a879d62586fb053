// RUN: opt --passes split-loops
// EXPECT: scf.if == 0
func.func @fold(%n: i32, %k: i32) -> i32 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c20 = arith.constant 20 : i32
  %end = arith.minsi %n, %c20 : i32
  %result = scf.for %i = %c0 to %end step %c1 iter_args(%s = %c1) -> (i32) : i32 {
    %early = arith.cmpi slt, %i, %k : i32
    %next = scf.if %early -> i32 {
      %sum = arith.addi %s, %i : i32
      scf.yield %sum : i32
    } else {
      %product = arith.muli %s, %i : i32
      scf.yield %product : i32
    }
    scf.yield %next : i32
  }
  return %result : i32
}
