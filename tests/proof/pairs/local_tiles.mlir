func.func @gemm(%a: memref<16x16xf32>, %b: memref<16x16xf32>, %c: memref<16x16xf32>) {
  affine.for %i = 0 to 16 {
    affine.for %j = 0 to 16 {
      affine.for %k = 0 to 16 {
        %x = affine.load %a[%i, %k] : memref<16x16xf32>
        %y = affine.load %b[%k, %j] : memref<16x16xf32>
        %s = affine.load %c[%i, %j] : memref<16x16xf32>
        %p = arith.mulf %x, %y : f32
        %t = arith.addf %s, %p : f32
        affine.store %t, %c[%i, %j] : memref<16x16xf32>
      }
    }
  }
  return
}
// -----
func.func @gemm(%a: memref<16x16xf32>, %b: memref<16x16xf32>, %c: memref<16x16xf32>) {
  %ta = memref.alloca() : memref<8x8xf32>
  %tb = memref.alloca() : memref<8x8xf32>
  %tc = memref.alloca() : memref<8x8xf32>
  affine.for %ii = 0 to 16 step 8 {
    affine.for %jj = 0 to 16 step 8 {
      %vc = memref.subview %c[%ii, %jj][8, 8][1, 1] : memref<16x16xf32> to memref<8x8xf32, strided<[16, 1], offset: ?>>
      memref.copy %vc, %tc : memref<8x8xf32, strided<[16, 1], offset: ?>> to memref<8x8xf32>
      affine.for %kk = 0 to 16 step 8 {
        %va = memref.subview %a[%ii, %kk][8, 8][1, 1] : memref<16x16xf32> to memref<8x8xf32, strided<[16, 1], offset: ?>>
        %vb = memref.subview %b[%kk, %jj][8, 8][1, 1] : memref<16x16xf32> to memref<8x8xf32, strided<[16, 1], offset: ?>>
        memref.copy %va, %ta : memref<8x8xf32, strided<[16, 1], offset: ?>> to memref<8x8xf32>
        memref.copy %vb, %tb : memref<8x8xf32, strided<[16, 1], offset: ?>> to memref<8x8xf32>
        affine.for %i = 0 to 8 {
          affine.for %j = 0 to 8 {
            affine.for %k = 0 to 8 {
              %x = affine.load %ta[%i, %k] : memref<8x8xf32>
              %y = affine.load %tb[%k, %j] : memref<8x8xf32>
              %s = affine.load %tc[%i, %j] : memref<8x8xf32>
              %p = arith.mulf %x, %y : f32
              %t = arith.addf %s, %p : f32
              affine.store %t, %tc[%i, %j] : memref<8x8xf32>
            }
          }
        }
      }
      memref.copy %tc, %vc : memref<8x8xf32> to memref<8x8xf32, strided<[16, 1], offset: ?>>
    }
  }
  return
}
// -----
func.func @gemm(%a: memref<16x16xf32>, %b: memref<16x16xf32>, %c: memref<16x16xf32>) {
  %ta = memref.alloca() : memref<8x8xf32>
  %tb = memref.alloca() : memref<8x8xf32>
  %tc = memref.alloca() : memref<8x8xf32>
  affine.for %ii = 0 to 16 step 8 {
    affine.for %jj = 0 to 16 step 8 {
      %vc = memref.subview %c[%ii, %jj][8, 8][1, 1] : memref<16x16xf32> to memref<8x8xf32, strided<[16, 1], offset: ?>>
      memref.copy %vc, %tc : memref<8x8xf32, strided<[16, 1], offset: ?>> to memref<8x8xf32>
      affine.for %kk = 0 to 16 step 8 {
        %va = memref.subview %a[%ii, %kk][8, 8][1, 1] : memref<16x16xf32> to memref<8x8xf32, strided<[16, 1], offset: ?>>
        %vb = memref.subview %b[%jj, %kk][8, 8][1, 1] : memref<16x16xf32> to memref<8x8xf32, strided<[16, 1], offset: ?>>
        memref.copy %va, %ta : memref<8x8xf32, strided<[16, 1], offset: ?>> to memref<8x8xf32>
        memref.copy %vb, %tb : memref<8x8xf32, strided<[16, 1], offset: ?>> to memref<8x8xf32>
        affine.for %i = 0 to 8 {
          affine.for %j = 0 to 8 {
            affine.for %k = 0 to 8 {
              %x = affine.load %ta[%i, %k] : memref<8x8xf32>
              %y = affine.load %tb[%k, %j] : memref<8x8xf32>
              %s = affine.load %tc[%i, %j] : memref<8x8xf32>
              %p = arith.mulf %x, %y : f32
              %t = arith.addf %s, %p : f32
              affine.store %t, %tc[%i, %j] : memref<8x8xf32>
            }
          }
        }
      }
      memref.copy %tc, %vc : memref<8x8xf32> to memref<8x8xf32, strided<[16, 1], offset: ?>>
    }
  }
  return
}
