// RUN: opt --passes lift-arrays
// The table is written out of order and read at a run-time index. It must become a constant
// that keeps the sign of -0.0 and the NaN payload.
// EXPECT: memref.alloca <= 0
func.func @kernel(%n: index) -> i32 {
  %zero = arith.constant 0.0 : f32
  %negzero = arith.constant -0.0 : f32
  %nan = arith.constant 0x7FC00123 : f32
  %tenth = arith.constant 0.1 : f32
  %T = memref.alloca() : memref<4xf32>
  affine.store %tenth, %T[3] : memref<4xf32>
  affine.store %zero, %T[0] : memref<4xf32>
  affine.store %nan, %T[2] : memref<4xf32>
  affine.store %negzero, %T[1] : memref<4xf32>
  %v = affine.load %T[symbol(%n) mod 4] : memref<4xf32>
  %bits = arith.bitcast %v : f32 to i32
  return %bits : i32
}
