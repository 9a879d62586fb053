// RUN: opt --passes dedup-functions
// Each helper differs from the first in one attribute: the loop step, or whether the guard
// is an equality. None may be merged.
// EXPECT: func.func == 4
func.func private @base(%n: index) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %r = affine.for %i = 0 to 8 iter_args(%acc = %zero) -> i32 {
    %d = affine.if affine_set<(d0)[s0] : (d0 - s0 >= 0)>(%i)[%n] -> i32 {
      affine.yield %one : i32
    } else {
      affine.yield %zero : i32
    }
    %s = arith.addi %acc, %d : i32
    affine.yield %s : i32
  }
  return %r : i32
}
func.func private @stepped(%n: index) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %r = affine.for %i = 0 to 8 step 2 iter_args(%acc = %zero) -> i32 {
    %d = affine.if affine_set<(d0)[s0] : (d0 - s0 >= 0)>(%i)[%n] -> i32 {
      affine.yield %one : i32
    } else {
      affine.yield %zero : i32
    }
    %s = arith.addi %acc, %d : i32
    affine.yield %s : i32
  }
  return %r : i32
}
func.func private @exact(%n: index) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %r = affine.for %i = 0 to 8 iter_args(%acc = %zero) -> i32 {
    %d = affine.if affine_set<(d0)[s0] : (d0 - s0 == 0)>(%i)[%n] -> i32 {
      affine.yield %one : i32
    } else {
      affine.yield %zero : i32
    }
    %s = arith.addi %acc, %d : i32
    affine.yield %s : i32
  }
  return %r : i32
}
func.func @kernel(%A: memref<3xi32>, %n: index) {
  %p = func.call @base(%n) : (index) -> i32
  %q = func.call @stepped(%n) : (index) -> i32
  %r = func.call @exact(%n) : (index) -> i32
  affine.store %p, %A[0] : memref<3xi32>
  affine.store %q, %A[1] : memref<3xi32>
  affine.store %r, %A[2] : memref<3xi32>
  return
}
