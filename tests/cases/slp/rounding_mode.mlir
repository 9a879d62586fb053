// RUN: opt --passes slp --noalias
// The vector op rounds as its lanes did.
// EXPECT: toward_zero == 1
func.func @f(%a: memref<2xf64>, %b: memref<2xf32>) {
  %0 = affine.load %a[0] : memref<2xf64>
  %1 = affine.load %a[1] : memref<2xf64>
  %t0 = arith.truncf %0 toward_zero : f64 to f32
  %t1 = arith.truncf %1 toward_zero : f64 to f32
  affine.store %t0, %b[0] : memref<2xf32>
  affine.store %t1, %b[1] : memref<2xf32>
  return
}
