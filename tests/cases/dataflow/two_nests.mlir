// RUN: schedule --noalias dataflow().bind_storage("t", "ram_2p_uram").interface("a", "m_axi", "in")
module {
  func.func @swap(%a: memref<4x4xf32> {llvm.noalias}, %b: memref<4x4xf32> {llvm.noalias}) attributes {itypes = "__", otypes = ""} {
    %t = memref.alloca() : memref<4x4xf32>
    affine.for %i = 0 to 4 {
      affine.for %j = 0 to 4 {
        %0 = affine.load %a[%i, %j] : memref<4x4xf32>
        affine.store %0, %t[%i, %j] : memref<4x4xf32>
      } {loop_name = "j"}
    } {loop_name = "i"}
    affine.for %x = 0 to 4 {
      affine.for %y = 0 to 4 {
        %1 = affine.load %t[%y, %x] : memref<4x4xf32>
        affine.store %1, %b[%x, %y] : memref<4x4xf32>
      } {loop_name = "y"}
    } {loop_name = "x"}
    return
  }
}
