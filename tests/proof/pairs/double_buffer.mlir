func.func @square(%in: memref<64x16xf32>, %out: memref<64x16xf32>) {
  affine.for %t = 0 to 64 {
    affine.for %i = 0 to 16 {
      %x = affine.load %in[%t, %i] : memref<64x16xf32>
      %y = arith.mulf %x, %x : f32
      affine.store %y, %out[%t, %i] : memref<64x16xf32>
    }
  }
  return
}
// -----
func.func @square(%in: memref<64x16xf32>, %out: memref<64x16xf32>) {
  %banks = memref.alloca() : memref<2x16xf32>
  affine.for %t = 0 to 65 {
    affine.if affine_set<(t) : (63 - t >= 0)>(%t) {
      affine.for %i = 0 to 16 {
        %x = affine.load %in[%t, %i] : memref<64x16xf32>
        affine.store %x, %banks[%t mod 2, %i] : memref<2x16xf32>
      }
    }
    affine.if affine_set<(t) : (t - 1 >= 0)>(%t) {
      affine.for %i = 0 to 16 {
        %x = affine.load %banks[(%t - 1) mod 2, %i] : memref<2x16xf32>
        %y = arith.mulf %x, %x : f32
        affine.store %y, %out[%t - 1, %i] : memref<64x16xf32>
      }
    }
  }
  return
}
// -----
func.func @square(%in: memref<64x16xf32>, %out: memref<64x16xf32>) {
  %banks = memref.alloca() : memref<2x16xf32>
  affine.for %t = 0 to 65 {
    affine.if affine_set<(t) : (63 - t >= 0)>(%t) {
      affine.for %i = 0 to 16 {
        %x = affine.load %in[%t, %i] : memref<64x16xf32>
        affine.store %x, %banks[%t mod 2, %i] : memref<2x16xf32>
      }
    }
    affine.if affine_set<(t) : (t - 1 >= 0)>(%t) {
      affine.for %i = 0 to 16 {
        %x = affine.load %banks[%t mod 2, %i] : memref<2x16xf32>
        %y = arith.mulf %x, %x : f32
        affine.store %y, %out[%t - 1, %i] : memref<64x16xf32>
      }
    }
  }
  return
}
