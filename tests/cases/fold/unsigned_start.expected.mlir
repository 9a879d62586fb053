// RUN: opt --passes fold --explain
// EXPECT: scf.for == 0
func.func @start(%a: memref<f32>) {
  %low = arith.constant {unsigned} 200 : i8
  %signed = arith.ori %low, %low : i8
  %fixed = hcl.int_to_fixed(%signed) : i8 -> !hcl.Fixed<16, 2>
  %x = hcl.fixed_to_float(%fixed) : !hcl.Fixed<16, 2> -> f32
  memref.store %x, %a[] : memref<f32>
  return
}
// unsigned_start.mlir:7:3: remark: replaced by its body: it runs once [fold]
