// RUN: opt --passes lift-arrays
// The table is written out of order and read at a run-time index. It must become a constant
// that keeps the sign of -0.0 and the NaN payload.
// EXPECT: memref.alloca <= 0
func.func @kernel(%n: index) -> i32 {
  %T = memref.get_global @__table_8232155c : memref<4xf32>
  %v = affine.load %T[symbol(%n) mod 4] : memref<4xf32>
  %bits = arith.bitcast %v : f32 to i32
  return %bits : i32
}
memref.global "private" constant @__table_8232155c : memref<4xf32> = dense<[0.0, -0.0, 0x7FC00123, 0.1]>
