// RUN: opt --passes split-loops
// The HLS tool may inline each copy of the call.
// EXPECT: func.call == 1
func.func private @row(%a: memref<8xf32>, %x: f32) {
  affine.for %j = 0 to 8 {
    affine.store %x, %a[%j] : memref<8xf32>
  } {pipeline_ii = 1 : i32}
  return
}
func.func @f(%a: memref<8xf32>, %b: memref<8xf32>, %x: f32) {
  affine.for %i = 0 to 8 {
    affine.if affine_set<(d0) : (d0 - 4 >= 0)>(%i) {
      affine.store %x, %b[%i] : memref<8xf32>
    }
    func.call @row(%a, %x) : (memref<8xf32>, f32) -> ()
  }
  return
}
