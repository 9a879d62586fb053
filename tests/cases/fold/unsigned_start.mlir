// RUN: opt --passes fold --explain
// EXPECT: scf.for == 0
func.func @start(%a: memref<f32>) {
  %one = arith.constant 1 : i8
  %low = arith.constant {unsigned} 200 : i8
  %high = arith.constant 201 : i8
  scf.for %i = %low to %high step %one : i8 {
    %fixed = hcl.int_to_fixed(%i) : i8 -> !hcl.Fixed<16, 2>
    %x = hcl.fixed_to_float(%fixed) : !hcl.Fixed<16, 2> -> f32
    memref.store %x, %a[] : memref<f32>
  }
  return
}
