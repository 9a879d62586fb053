// RUN: opt --passes raise-affine --explain
// EXPECT: scf.for == 1
func.func @f(%a: memref<8xi32>, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  "my.launch"() ({
    affine.for %i = 0 to 8 {
      %i_i32 = arith.index_cast %i : index to i32
      affine.store %i_i32, %a[%i] : memref<8xi32>
    }
    scf.for %i = %c0 to %n step %c1 : i32 {
      "my.use"(%i) : (i32) -> ()
    }
    "my.end"() : () -> ()
  }) : () -> ()
  return
}
// boundaries.mlir:8:5: remark: raised to affine.for [raise-affine]
// boundaries.mlir:10:7: remark: raised to affine.store [raise-affine]
// boundaries.mlir:12:5: remark: not raised: %n is neither a counter of an affine loop nor a possible symbol [raise-affine]
