// RUN: opt --passes split-loops
// The function's directive covers its loops.
func.func @f(%a: memref<8xf32>, %x: f32) attributes {func_directive = #hls.fd<pipeline=true, targetInterval=1, dataflow=false>} {
  affine.for %i = 0 to 8 {
    affine.if affine_set<(d0) : (d0 == 0)>(%i) { affine.store %x, %a[1] : memref<8xf32> }
    affine.store %x, %a[2] : memref<8xf32>
  }
  return
}
