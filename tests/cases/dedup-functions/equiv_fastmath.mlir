// RUN: opt --passes dedup-functions
// The helpers differ only in the nnan flag, and only the strict one is ever given a NaN.
// The strict one must not be replaced by the flagged one, whose result on a NaN is poison.
// EXPECT: func.func == 3
func.func private @relaxed(%x: f32) -> i32 {
  %c = arith.cmpf uno, %x, %x fastmath<nnan> : f32
  %r = arith.extui %c : i1 to i32
  return %r : i32
}
func.func private @strict(%x: f32) -> i32 {
  %c = arith.cmpf uno, %x, %x : f32
  %r = arith.extui %c : i1 to i32
  return %r : i32
}
func.func @kernel(%A: memref<2xi32>, %x: i32) {
  %quiet = arith.constant 0x7FC00000 : i32
  %bits = arith.ori %x, %quiet : i32
  %nan = arith.bitcast %bits : i32 to f32
  %number = arith.sitofp %x : i32 to f32
  %p = func.call @relaxed(%number) : (f32) -> i32
  %q = func.call @strict(%nan) : (f32) -> i32
  affine.store %p, %A[0] : memref<2xi32>
  affine.store %q, %A[1] : memref<2xi32>
  return
}
