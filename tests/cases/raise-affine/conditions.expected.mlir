// RUN: opt --passes raise-affine --explain
// EXPECT: scf.if == 2
func.func @f(%a: memref<16xi32>, %n: i32, %flag: i1) {
  %n_index = arith.index_cast %n : i32 to index
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c3 = arith.constant 3 : i32
  affine.for %i = 0 to 16 {
    %i_i32 = arith.index_cast %i : index to i32
    %above = arith.cmpi ugt, %i_i32, %c3 : i32
    affine.if affine_set<(d0)[s0] : (d0 - 4 >= 0, -d0 + s0 >= 0)>(%i)[%n_index] {
      affine.store %c0, %a[%i] : memref<16xi32>
    }
    affine.if affine_set<(d0) : (d0 - 4 >= 0, d0 mod 3 == 0)>(%i) {
      affine.store %c1, %a[%i] : memref<16xi32>
    }
    %other = arith.cmpi ne, %i_i32, %n : i32
    %r_0, %r_1 = affine.if affine_set<(d0)[s0] : (-d0 + s0 == 0, -d0 + 3 >= 0)>(%i)[%n_index] -> (i32, i32) {
      affine.yield %i_i32, %c3 : i32, i32
    } else {
      affine.yield %c1, %n : i32, i32
    }
    %mixed = arith.andi %other, %above : i1
    scf.if %mixed {
      affine.store %r_0, %a[%i] : memref<16xi32>
    }
    scf.if %flag {
      affine.store %r_1, %a[%i] : memref<16xi32>
    }
  }
  return
}
// conditions.mlir:9:3: remark: raised to affine.for [raise-affine]
// conditions.mlir:14:5: remark: raised to affine.if [raise-affine]
// conditions.mlir:15:7: remark: raised to affine.store [raise-affine]
// conditions.mlir:17:5: remark: raised to affine.if [raise-affine]
// conditions.mlir:17:5: remark: removed: nothing in it has an effect or a use [raise-affine]
// conditions.mlir:24:5: remark: raised to affine.if [raise-affine]
// conditions.mlir:25:7: remark: raised to affine.store [raise-affine]
// conditions.mlir:29:5: remark: raised to affine.if [raise-affine]
// conditions.mlir:35:5: remark: not raised: neither its condition nor the opposite is a conjunction [raise-affine]
// conditions.mlir:36:7: remark: raised to affine.store [raise-affine]
// conditions.mlir:38:5: remark: not raised: %flag is neither a counter of an affine loop nor a possible symbol [raise-affine]
// conditions.mlir:39:7: remark: raised to affine.store [raise-affine]
