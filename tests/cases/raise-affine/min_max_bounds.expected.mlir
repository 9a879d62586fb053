// RUN: opt --passes raise-affine
// EXPECT: scf.for == 0
// EXPECT: scf.if == 0
// EXPECT: memref.store == 0
func.func @f(%a: memref<64xi32>, %n: i32, %m: i32) {
  %n_index = arith.index_cast %n : i32 to index
  %m_index = arith.index_cast %m : i32 to index
  affine.for %t = 0 to %n_index step 8 {
    %t_i32 = arith.index_cast %t : index to i32
    affine.for %i = max affine_map<(d0)[s0] -> (d0, s0)>(%t)[%m_index] to min affine_map<(d0)[s0] -> (d0 + 8, s0)>(%t)[%n_index] {
      affine.store %t_i32, %a[%i] : memref<64xi32>
    }
    affine.for %i = 0 to min affine_map<(d0)[s0] -> (d0, s0)>(%t)[%m_index] {
      affine.store %m, %a[%i] : memref<64xi32>
    }
  }
  return
}
