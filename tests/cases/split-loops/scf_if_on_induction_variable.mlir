// RUN: opt --passes split-loops --explain
// EXPECT: scf.if == 0
func.func @ramp(%out: memref<12xf32>, %low: f32, %high: f32) {
  %c5 = arith.constant 5 : index
  affine.for %i = 0 to 12 {
    %late = arith.cmpi uge, %i, %c5 : index
    scf.if %late {
      affine.store %high, %out[%i] : memref<12xf32>
    } else {
      affine.store %low, %out[%i] : memref<12xf32>
    }
  }
  return
}
