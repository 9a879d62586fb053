// RUN: opt --passes simplify-affine
func.func @f(%A: memref<12x12xi32>, %B: memref<12x12xi32>) {
  affine.for %i = 0 to 8 step 4 {
    // The inner loop.
    affine.for %j = 0 to affine_map<(d0) -> (d0 + 4)>(%i) {
      %v = affine.load %B[%j, %i] : memref<12x12xi32>  // read
      affine.store %v, %A[%i, %j] : memref<12x12xi32>
    } {hcl.pipeline = 1 : i32}
  }
  return
}
