// RUN: opt --passes split-loops
// EXPECT: affine.if == 0
func.func @clear(%out: memref<24xi32>, %rows: index, %columns: index) {
  %zero = arith.constant 0 : i32
  %area = arith.muli %rows, %columns : index
  affine.for %i = 0 to min affine_map<()[s0] -> (24, s0)>()[%area] {
    affine.store %zero, %out[%i] : memref<24xi32>
  }
  return
}
