// RUN: opt --passes raise-affine --explain
// EXPECT: scf.for == 1
func.func @f(%a: memref<?xi32>, %n: i32, %m: i32) {
  %m_index = arith.index_cast %m : i32 to index
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %half = arith.divsi %n, %c2 : i32
  %half_index = arith.index_cast %half : i32 to index
  %area = arith.muli %n, %m : i32
  %area_index = arith.index_cast %area : i32 to index
  %first = arith.constant 0 : index
  %size = memref.dim %a, %first : memref<?xi32>
  affine.for %t = 0 to 2 {
    %t_i32 = arith.index_cast %t : index to i32
    affine.for %i = %half_index to affine_map<(d0)[s0] -> (d0 + s0)>(%t)[%area_index] {
      affine.store %t_i32, %a[%i] : memref<?xi32>
    }
    affine.for %i = 1 to %size {
      affine.store %n, %a[%i] : memref<?xi32>
    }
  }
  // Computed earlier, this quotient could divide by zero.
  affine.for %t = 0 to %m_index {
    %share = arith.divsi %n, %m : i32
    scf.for %i = %c0 to %share step %c1 : i32 {
      affine.store %i, %a[0] : memref<?xi32>
    }
  }
  return
}
// invariants_become_symbols.mlir:7:3: remark: raised to affine.for [raise-affine]
// invariants_become_symbols.mlir:11:5: remark: raised to affine.for [raise-affine]
// invariants_become_symbols.mlir:13:7: remark: raised to affine.store [raise-affine]
// invariants_become_symbols.mlir:18:5: remark: raised to affine.for [raise-affine]
// invariants_become_symbols.mlir:19:7: remark: raised to affine.store [raise-affine]
// invariants_become_symbols.mlir:23:3: remark: raised to affine.for [raise-affine]
// invariants_become_symbols.mlir:25:5: remark: not raised: %share is neither a counter of an affine loop nor a possible symbol [raise-affine]
