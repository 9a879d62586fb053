// RUN: schedule --noalias interchange("i", "j")
func.func @f(%A: memref<12x12xi32>, %a: memref<32xi32>, %x: i32) {
  %s_each = memref.alloca() : memref<8xi32>
  affine.for %j = 0 to 6 {
    affine.for %i = 0 to 8 {
      affine.if affine_set<(d0) : (d0 == 0)>(%j) {
        affine.store %x, %s_each[%i] : memref<8xi32>
      }
      %s = affine.load %s_each[%i] : memref<8xi32>
      %v = affine.load %A[%i, %j] : memref<12x12xi32>
      %t = arith.addi %s, %v : i32
      affine.store %t, %s_each[%i] : memref<8xi32>
      affine.if affine_set<(d0) : (d0 - 5 == 0)>(%j) {
        %s_0 = affine.load %s_each[%i] : memref<8xi32>
        affine.store %s_0, %a[%i] : memref<32xi32>
      }
    }
  }
  return
}
