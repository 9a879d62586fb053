// RUN: opt --passes dedup-functions
// The helpers differ only in value names and in the operand order of an integer add inside a loop.
// They must be merged, and the function reference must follow the survivor.
// EXPECT: func.func <= 2
func.func private @total(%M: memref<4xi32>, %start: i32) -> i32 {
  %r = affine.for %i = 0 to 4 iter_args(%acc = %start) -> i32 {
    %v = affine.load %M[%i] : memref<4xi32>
    %s = arith.addi %acc, %v : i32
    affine.yield %s : i32
  }
  return %r : i32
}
func.func private @tally(%buf: memref<4xi32>, %seed: i32) -> i32 {
  %out = affine.for %k = 0 to 4 iter_args(%run = %seed) -> i32 {
    %item = affine.load %buf[%k] : memref<4xi32>
    %next = arith.addi %item, %run : i32
    affine.yield %next : i32
  }
  return %out : i32
}
func.func @kernel(%A: memref<4xi32>, %B: memref<4xi32>, %x: i32) -> i32 {
  %p = func.call @total(%A, %x) : (memref<4xi32>, i32) -> i32
  %f = func.constant @tally : (memref<4xi32>, i32) -> i32
  %q = func.call_indirect %f(%B, %p) : (memref<4xi32>, i32) -> i32
  return %q : i32
}
