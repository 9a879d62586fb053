// RUN: schedule --noalias dataflow().bind_storage("t", "ram_2p_uram").interface("a", "m_axi", "in")
module {
  func.func private @swap_i(%a: memref<4x4xf32>, %t: memref<4x4xf32>) {
    affine.for %i = 0 to 4 {
      affine.for %j = 0 to 4 {
        %0 = affine.load %a[%i, %j] : memref<4x4xf32>
        affine.store %0, %t[%i, %j] : memref<4x4xf32>
      } {loop_name = "j"}
    } {loop_name = "i"}
    return
  }
  func.func private @swap_x(%t: memref<4x4xf32>, %b: memref<4x4xf32>) {
    affine.for %x = 0 to 4 {
      affine.for %y = 0 to 4 {
        %1 = affine.load %t[%y, %x] : memref<4x4xf32>
        affine.store %1, %b[%x, %y] : memref<4x4xf32>
      } {loop_name = "y"}
    } {loop_name = "x"}
    return
  }
  func.func @swap(%a: memref<4x4xf32> {llvm.noalias, hls.interface = "mode=m_axi bundle=in"}, %b: memref<4x4xf32> {llvm.noalias}) attributes {itypes = "__", otypes = "", dataflow} {
    %t = memref.alloca() {hls.storage = "ram_2p_uram"} : memref<4x4xf32>
    func.call @swap_i(%a, %t) : (memref<4x4xf32>, memref<4x4xf32>) -> ()
    func.call @swap_x(%t, %b) : (memref<4x4xf32>, memref<4x4xf32>) -> ()
    return
  }
}
