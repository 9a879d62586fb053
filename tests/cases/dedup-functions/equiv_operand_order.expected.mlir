// RUN: opt --passes dedup-functions
// The helpers have the same operations and types, but subtract in opposite orders.
// They must not be merged.
// EXPECT: func.func == 3
func.func private @forward(%a: i32, %b: i32) -> i32 {
  %r = arith.subi %a, %b : i32
  return %r : i32
}
func.func private @backward(%b: i32, %a: i32) -> i32 {
  %r = arith.subi %a, %b : i32
  return %r : i32
}
func.func @kernel(%A: memref<2xi32>, %x: i32) {
  %k = arith.constant 101 : i32
  %p = func.call @forward(%x, %k) : (i32, i32) -> i32
  %q = func.call @backward(%x, %k) : (i32, i32) -> i32
  affine.store %p, %A[0] : memref<2xi32>
  affine.store %q, %A[1] : memref<2xi32>
  return
}
