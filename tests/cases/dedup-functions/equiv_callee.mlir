// RUN: opt --passes dedup-functions
// The two wrappers differ only in the function they call, and those functions differ.
// Nothing here may be merged.
// EXPECT: func.func == 5
func.func private @bump(%x: i32) -> i32 {
  %k = arith.constant 101 : i32
  %r = arith.addi %x, %k : i32
  return %r : i32
}
func.func private @drop(%x: i32) -> i32 {
  %k = arith.constant 101 : i32
  %r = arith.subi %x, %k : i32
  return %r : i32
}
func.func private @left(%x: i32) -> i32 {
  %r = func.call @bump(%x) : (i32) -> i32
  return %r : i32
}
func.func private @right(%x: i32) -> i32 {
  %r = func.call @drop(%x) : (i32) -> i32
  return %r : i32
}
func.func @kernel(%A: memref<2xi32>, %x: i32) {
  %p = func.call @left(%x) : (i32) -> i32
  %q = func.call @right(%x) : (i32) -> i32
  affine.store %p, %A[0] : memref<2xi32>
  affine.store %q, %A[1] : memref<2xi32>
  return
}
