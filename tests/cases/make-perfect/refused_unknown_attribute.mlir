// RUN: schedule --noalias make_perfect("i")
func.func @f(%A: memref<12x12xi32>, %a: memref<32xi32>, %b: memref<32xi32>, %x: i32) {
  affine.for %i = 0 to 8 {
    // Start the row.
    affine.store %x, %a[%i] : memref<32xi32>
    affine.for %j = 0 to 6 {
      %v = affine.load %A[%i, %j] : memref<12x12xi32>
      %s = affine.load %a[%i] : memref<32xi32>
      %t = arith.addi %s, %v : i32
      affine.store %t, %a[%i] : memref<32xi32>
    } {my.note = "keep"}
    %r = affine.load %a[%i] : memref<32xi32>  // finish it
    affine.store %r, %b[%i] : memref<32xi32>
  }
  return
}
