// RUN: opt --passes dedup-functions
// Constants are equal when their bits are: 0.0 and -0.0 differ, and so do two NaN payloads.
// Only the two functions that return the same NaN must be merged.
// EXPECT: func.func <= 5
func.func private @zero() -> f32 {
  %c = arith.constant 0.0 : f32
  return %c : f32
}
func.func private @minus_zero() -> f32 {
  %c = arith.constant -0.0 : f32
  return %c : f32
}
func.func private @nan_one() -> f32 {
  %c = arith.constant 0x7FC00001 : f32
  return %c : f32
}
func.func private @nan_two() -> f32 {
  %c = arith.constant 0x7FC00002 : f32
  return %c : f32
}
func.func private @nan_one_again() -> f32 {
  %c = arith.constant 0x7FC00001 : f32
  return %c : f32
}
func.func @kernel(%A: memref<5xi32>) {
  %f0 = func.call @zero() : () -> f32
  %f1 = func.call @minus_zero() : () -> f32
  %f2 = func.call @nan_one() : () -> f32
  %f3 = func.call @nan_two() : () -> f32
  %f4 = func.call @nan_one_again() : () -> f32
  %b0 = arith.bitcast %f0 : f32 to i32
  %b1 = arith.bitcast %f1 : f32 to i32
  %b2 = arith.bitcast %f2 : f32 to i32
  %b3 = arith.bitcast %f3 : f32 to i32
  %b4 = arith.bitcast %f4 : f32 to i32
  affine.store %b0, %A[0] : memref<5xi32>
  affine.store %b1, %A[1] : memref<5xi32>
  affine.store %b2, %A[2] : memref<5xi32>
  affine.store %b3, %A[3] : memref<5xi32>
  affine.store %b4, %A[4] : memref<5xi32>
  return
}
