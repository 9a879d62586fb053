// RUN: opt --passes split-loops --explain
func.func @sure(%out: memref<8xf32>, %x: f32, %y: f32) {
  affine.for %i = 0 to 8 {
    %less = arith.cmpf olt, %x, %y : f32
    scf.if %less {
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
