// RUN: opt --passes fold --explain
memref.global "private" constant @table : memref<2xi8> = dense<[3, -7]>
func.func @integers(%x: i8) -> (i8, i1, index, i8, i8) {
  // It is -56.
  %wraps = arith.constant -56 : i8
  %above = arith.constant true
  %far = arith.constant -4 : index
  %entry = arith.constant -7 : i8
  return %wraps, %above, %far, %entry, %x : i8, i1, index, i8, i8
}
func.func @floats() -> (f32, f32, f32, f32, f32) {
  %minus = arith.constant -0.0 : f32
  %square = arith.constant 0.010000001 : f32
  %root = arith.constant 0.31622776 : f32
  %infinite = arith.constant 0xFF800000 : f32
  %flipped = arith.constant 0xFFA00001 : f32
  return %minus, %square, %root, %infinite, %flipped : f32, f32, f32, f32, f32
}
// constants.mlir:6:3: remark: removed: it is -56 [fold]
// constants.mlir:7:3: remark: removed: it is true [fold]
// constants.mlir:8:3: remark: removed: it is 1 [fold]
// constants.mlir:9:3: remark: removed: it is -4 [fold]
// constants.mlir:11:3: remark: removed: it is -7 [fold]
// constants.mlir:12:3: remark: removed: it is %x [fold]
// constants.mlir:19:3: remark: removed: it is -0.0 [fold]
// constants.mlir:20:3: remark: removed: it is 0.010000001 [fold]
// constants.mlir:21:3: remark: removed: it is 0.31622776 [fold]
// constants.mlir:22:3: remark: removed: it is 0xFF800000 [fold]
// constants.mlir:23:3: remark: removed: it is 0xFFA00001 [fold]
