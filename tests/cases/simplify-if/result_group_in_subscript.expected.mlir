// RUN: opt
// MLIR cannot read two members of a result group in one subscript.
func.func private @origin() -> (index, index)
func.func @f(%a: memref<64x64xf32>, %n: index) -> f32 {
  %o_0, %o_1 = call @origin() : () -> (index, index)
  %x = affine.load %a[%o_0, %o_1] : memref<64x64xf32>
  return %x : f32
}
