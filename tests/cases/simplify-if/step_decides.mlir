// RUN: opt --passes simplify-if
func.func @f(%a: memref<32xi32>, %b: memref<32xi32>, %x: i32) {
  affine.for %i = 0 to 8 step 2 {
    // Only some iterations write b.
    affine.if affine_set<(i) : (i mod 2 == 0)>(%i) {
      affine.store %x, %b[%i] : memref<32xi32>
    }
    affine.store %x, %a[%i] : memref<32xi32>  // every iteration
  } {loop_directive = #hls.loop<pipeline = true, targetII = 1, dataflow = false, flatten = false>}
  return
}
