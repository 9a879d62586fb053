// RUN: opt --passes raise-affine --explain
// EXPECT: scf.for == 1
func.func @f(%a: memref<64xindex>, %n: index) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c1 = arith.constant 1 : index
  scf.for %t = %c0 to %n step %c4 {
    %end = affine.min affine_map<()[s0, s1] -> (s0 + 4, s1)>()[%t, %n]
    scf.for %i = %t to %end step %c1 {
      %twice = affine.apply affine_map<()[s0] -> (s0 * 2)>()[%i]
      memref.store %twice, %a[%twice] : memref<64xindex>
    }
  }
  scf.for %i = %c0 to %c4 step %c1 {
    %square = affine.apply affine_map<()[s0] -> (s0 * s0)>()[%i]
    memref.store %i, %a[%square] : memref<64xindex>
  }
  return
}
