// RUN: opt --passes all
// EXPECT: scf.if == 1
func.func @f(%a: memref<4xf32>, %x: f32, %y: f32) {
  %c = arith.cmpf ogt, %x, %y : f32
  scf.if %c {
    affine.store %x, %a[0] : memref<4xf32>
  }
  %d = arith.cmpf ogt, %x, %y : f32
  scf.if %d {
    affine.store %y, %a[2] : memref<4xf32>
  }
  return
}
