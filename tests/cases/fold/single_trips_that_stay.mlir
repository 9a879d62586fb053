// RUN: opt --passes fold --explain
// EXPECT: affine.for == 7
func.func @directives(%a: memref<4xi32>, %x: i32) {
  %stage = hcl.create_op_handle "S"
  %handle = hcl.create_loop_handle %stage, "k"
  affine.for %i = 0 to 1 {
    affine.store %x, %a[%i] : memref<4xi32>
  } {pipeline_ii = 1 : i32}
  affine.for %i = 1 to 2 {
    affine.store %x, %a[%i] : memref<4xi32>
  } {my.note}
  affine.for %k = 2 to 3 {
    affine.store %x, %a[%k] : memref<4xi32>
  } {loop_name = "k", op_name = "S"}
  hcl.unroll(%handle, 2)
  return
}
func.func @process(%a: memref<4xi32>, %x: i32) attributes {dataflow} {
  affine.for %i = 0 to 1 {
    affine.store %x, %a[%i] : memref<4xi32>
  }
  return
}
func.func @pragma(%a: memref<4xi32>, %x: i32) {
  affine.for %i = 0 to 1 {
    "my.pipeline"() : () -> ()
    affine.store %x, %a[%i] : memref<4xi32>
  }
  return
}
func.func @scheduled(%a: memref<4xi32>, %x: i32) {
  %stage = hcl.create_op_handle "S"
  %handle = hcl.create_loop_handle %stage, "i"
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 1 {
      affine.store %x, %a[%i + %j] : memref<4xi32>
    } {loop_name = "j"}
  } {loop_name = "i", op_name = "S"}
  %outer, %inner = hcl.split(%handle, 2)
  return
}
