// RUN: opt
// The guard's result turns out to be the divisor.
func.func @f(%a: memref<?x?xf32>, %n: index, %m: index, %x: f32) {
  %row = affine.if affine_set<()[s0] : (s0 mod 2 >= 0)>()[%n] -> index {
    affine.yield %n : index
  } else {
    affine.yield %m : index
  }
  affine.for %i = 0 to 8 {
    affine.store %x, %a[%row, %i floordiv symbol(%n)] : memref<?x?xf32>
  }
  return
}
