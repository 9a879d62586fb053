// RUN: schedule unroll("i", 2)
// MLIR takes the result of a loop for a symbol only while its step is 1.
func.func @f(%a: memref<64xindex>, %n: index) {
  affine.for %k = 0 to 2 {
    %r = affine.for %i = 0 to 4 iter_args(%s = %n) -> index {
      %t = arith.addi %s, %n : index
      affine.yield %t : index
    }
    affine.store %r, %a[symbol(%r) mod 64] : memref<64xindex>
  }
  return
}
