// RUN: opt --passes slp --noalias
// A flag in generic spelling is valid only in the dictionary.
func.func @f(%a: memref<2xf64>, %b: memref<2xf32>) {
  %0 = affine.load %a[0] : memref<2xf64>
  %1 = affine.load %a[1] : memref<2xf64>
  %t0 = arith.truncf %0 {roundingmode = 3 : i32} : f64 to f32
  %t1 = arith.truncf %1 {roundingmode = 3 : i32} : f64 to f32
  affine.store %t0, %b[0] : memref<2xf32>
  affine.store %t1, %b[1] : memref<2xf32>
  return
}
