// RUN: opt --passes split-loops
// EXPECT: scf.if == 0
func.func @evens(%out: memref<16xi32>, %x: i32) {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %c2 = arith.constant 2 : index
  scf.for %i = %c0 to %c16 step %c2 {
    memref.store %x, %out[%i] : memref<16xi32>
  }
  return
}
