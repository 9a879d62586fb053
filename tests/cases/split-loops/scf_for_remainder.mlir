// RUN: opt --passes split-loops
// EXPECT: scf.if == 0
func.func @evens(%out: memref<16xi32>, %x: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c16 = arith.constant 16 : index
  scf.for %i = %c0 to %c16 step %c1 {
    %parity = arith.remui %i, %c2 : index
    %even = arith.cmpi eq, %parity, %c0 : index
    scf.if %even {
      memref.store %x, %out[%i] : memref<16xi32>
    }
  }
  return
}
