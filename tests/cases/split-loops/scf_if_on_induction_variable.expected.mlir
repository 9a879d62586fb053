// RUN: opt --passes split-loops --explain
// EXPECT: scf.if == 0
func.func @ramp(%out: memref<12xf32>, %low: f32, %high: f32) {
  affine.for %i = 0 to 5 {
    affine.store %low, %out[%i] : memref<12xf32>
  }
  affine.for %i = 5 to 12 {
    affine.store %high, %out[%i] : memref<12xf32>
  }
  return
}
// scf_if_on_induction_variable.mlir:5:3: remark: split at %i = 5 [split-loops]
