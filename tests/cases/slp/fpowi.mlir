// RUN: opt --passes slp --noalias
// LLVM has no powi with an exponent for each lane.
// EXPECT: math.fpowi == 4
func.func @f(%a: memref<4xf32>, %n: memref<4xi32>, %b: memref<4xf32>) {
  %0 = affine.load %a[0] : memref<4xf32>
  %1 = affine.load %a[1] : memref<4xf32>
  %2 = affine.load %a[2] : memref<4xf32>
  %3 = affine.load %a[3] : memref<4xf32>
  %n0 = affine.load %n[0] : memref<4xi32>
  %n1 = affine.load %n[1] : memref<4xi32>
  %n2 = affine.load %n[2] : memref<4xi32>
  %n3 = affine.load %n[3] : memref<4xi32>
  %t0 = math.fpowi %0, %n0 : f32, i32
  %t1 = math.fpowi %1, %n1 : f32, i32
  %t2 = math.fpowi %2, %n2 : f32, i32
  %t3 = math.fpowi %3, %n3 : f32, i32
  affine.store %t0, %b[0] : memref<4xf32>
  affine.store %t1, %b[1] : memref<4xf32>
  affine.store %t2, %b[2] : memref<4xf32>
  affine.store %t3, %b[3] : memref<4xf32>
  return
}
