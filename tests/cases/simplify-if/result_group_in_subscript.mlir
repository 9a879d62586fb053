// RUN: opt
// MLIR cannot read two members of a result group in one subscript.
func.func private @origin() -> (index, index)
func.func @f(%a: memref<64x64xf32>, %n: index) -> f32 {
  %o:2 = call @origin() : () -> (index, index)
  %row, %col = affine.if affine_set<()[s0] : (s0 mod 2 >= 0)>()[%n] -> (index, index) {
    affine.yield %o#0, %o#1 : index, index
  } else {
    affine.yield %n, %n : index, index
  }
  %x = affine.load %a[%row, %col] : memref<64x64xf32>
  return %x : f32
}
