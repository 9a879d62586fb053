// RUN: opt --passes simplify-if
// EXPECT: scf.if == 1
// Without the first guard, int_to_fixed would see the mark on %x, and read 200 where it reads -56.
func.func @f(%a: memref<i8>) -> (!allo.Fixed<16, 4>, i8) {
  %true = arith.constant true
  %c0 = arith.constant 0 : i8
  %x = affine.load %a[] {unsigned} : memref<i8>
  %0 = scf.if %true -> i8 {
    scf.yield %x : i8
  } else {
    scf.yield %c0 : i8
  }
  %1 = scf.if %true -> i8 {
    scf.yield %x : i8
  } else {
    scf.yield %c0 : i8
  }
  %y = allo.int_to_fixed(%0) : i8 -> !allo.Fixed<16, 4>
  return %y, %1 : !allo.Fixed<16, 4>, i8
}
