// RUN: opt --passes split-loops --explain
func.func @sure(%out: memref<8xf32>, %x: f32, %y: f32) {
  %less = arith.cmpf olt, %x, %y : f32
  scf.if %less {
    affine.for %i = 0 to 8 {
      affine.store %x, %out[%i] : memref<8xf32>
    }
  }
  return
}

// A test before a loop that may be empty would be one evaluation more.
func.func @maybe_empty(%out: memref<8xf32>, %x: f32, %flag: i1, %n: index) {
  affine.for %i = 0 to %n {
    scf.if %flag {
      affine.store %x, %out[%i] : memref<8xf32>
    }
  }
  return
}
// invariant_scf_if.mlir:3:3: remark: hoisted the test of the scf.if on line 5 [split-loops]
// invariant_scf_if.mlir:15:5: remark: kept: the loop on line 14 may have no iteration that evaluates the guard, and then a test before it would add an evaluation; --assume or an assertion can rule out empty loops [split-loops]
