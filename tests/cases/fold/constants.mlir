// RUN: opt --passes fold --explain
memref.global "private" constant @table : memref<2xi8> = dense<[3, -7]>
func.func @integers(%x: i8) -> (i8, i1, index, i8, i8) {
  %c1 = arith.constant 1 : i8
  %c100 = arith.constant 100 : i8
  %wraps = arith.addi %c100, %c100 : i8  // It is -56.
  %above = arith.cmpi ugt, %wraps, %c100 : i8
  %at = arith.index_cast %c1 : i8 to index
  %far = affine.apply affine_map<(d0) -> ((d0 - 8) floordiv 2)>(%at)
  %t = memref.get_global @table : memref<2xi8>
  %entry = memref.load %t[%at] : memref<2xi8>
  %same = arith.muli %c1, %x : i8
  return %wraps, %above, %far, %entry, %same : i8, i1, index, i8, i8
}
func.func @floats() -> (f32, f32, f32, f32, f32) {
  %zero = arith.constant 0.0 : f32
  %tenth = arith.constant 0.1 : f32
  %nan = arith.constant 0x7FA00001 : f32
  %minus = arith.negf %zero : f32
  %square = arith.mulf %tenth, %tenth : f32
  %root = math.sqrt %tenth : f32
  %infinite = arith.divf %tenth, %minus : f32
  %flipped = arith.negf %nan : f32
  return %minus, %square, %root, %infinite, %flipped : f32, f32, f32, f32, f32
}
