// RUN: opt --passes split-loops
// EXPECT: affine.if == 0
func.func @clear(%out: memref<24xi32>, %rows: index, %columns: index) {
  %zero = arith.constant 0 : i32
  affine.for %i = 0 to 24 {
    %area = arith.muli %rows, %columns : index
    affine.if affine_set<(i)[area] : (area - i - 1 >= 0)>(%i)[%area] {
      affine.store %zero, %out[%i] : memref<24xi32>
    }
  }
  return
}
