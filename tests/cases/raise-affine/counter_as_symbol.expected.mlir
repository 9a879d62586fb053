// RUN: opt --passes raise-affine --explain
// EXPECT: scf.for == 1
func.func @f(%a: memref<64xindex>, %n: index) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c1 = arith.constant 1 : index
  affine.for %t = 0 to %n step 4 {
    affine.for %i = affine_map<(d0) -> (d0)>(%t) to min affine_map<(d0)[s0] -> (d0 + 4, s0)>(%t)[%n] {
      %twice = affine.apply affine_map<(d0) -> (d0 * 2)>(%i)
      affine.store %twice, %a[%i * 2] : memref<64xindex>
    }
  }
  scf.for %i = %c0 to %c4 step %c1 {
    %square = affine.apply affine_map<()[s0] -> (s0 * s0)>()[%i]
    memref.store %i, %a[%square] : memref<64xindex>
  }
  return
}
// counter_as_symbol.mlir:7:3: remark: raised to affine.for [raise-affine]
// counter_as_symbol.mlir:9:5: remark: raised to affine.for [raise-affine]
// counter_as_symbol.mlir:11:7: remark: raised to affine.store [raise-affine]
// counter_as_symbol.mlir:14:3: remark: not raised: a semi-affine map needs %i to be no dimension [raise-affine]
// counter_as_symbol.mlir:16:5: remark: not raised: %i * %i is not affine [raise-affine]
