func.func @conv(%in: memref<16x16xf32>, %k: memref<3x3xf32>, %out: memref<14x14xf32>) {
  %zero = arith.constant 0.0 : f32
  affine.for %y = 0 to 14 {
    affine.for %x = 0 to 14 {
      %sum = affine.for %r = 0 to 3 iter_args(%outer = %zero) -> f32 {
        %row = affine.for %c = 0 to 3 iter_args(%inner = %outer) -> f32 {
          %v = affine.load %in[%y + %r, %x + %c] : memref<16x16xf32>
          %w = affine.load %k[%r, %c] : memref<3x3xf32>
          %p = arith.mulf %v, %w : f32
          %s = arith.addf %inner, %p : f32
          affine.yield %s : f32
        }
        affine.yield %row : f32
      }
      affine.store %sum, %out[%y, %x] : memref<14x14xf32>
    }
  }
  return
}
// -----
func.func @conv(%in: memref<16x16xf32>, %k: memref<3x3xf32>, %out: memref<14x14xf32>) {
  %zero = arith.constant 0.0 : f32
  %lines = memref.alloca() : memref<2x16xf32>
  %window = memref.alloca() : memref<3x3xf32>
  linalg.fill ins(%zero : f32) outs(%lines : memref<2x16xf32>)
  linalg.fill ins(%zero : f32) outs(%window : memref<3x3xf32>)
  affine.for %y = 0 to 16 {
    affine.for %x = 0 to 16 {
      affine.for %r = 0 to 3 {
        affine.for %c = 0 to 2 {
          %next = affine.load %window[%r, %c + 1] : memref<3x3xf32>
          affine.store %next, %window[%r, %c] : memref<3x3xf32>
        }
      }
      %top = affine.load %lines[0, %x] : memref<2x16xf32>
      %middle = affine.load %lines[1, %x] : memref<2x16xf32>
      %pixel = affine.load %in[%y, %x] : memref<16x16xf32>
      affine.store %top, %window[0, 2] : memref<3x3xf32>
      affine.store %middle, %window[1, 2] : memref<3x3xf32>
      affine.store %pixel, %window[2, 2] : memref<3x3xf32>
      affine.store %middle, %lines[0, %x] : memref<2x16xf32>
      affine.store %pixel, %lines[1, %x] : memref<2x16xf32>
      affine.if affine_set<(y, x) : (y - 2 >= 0, x - 2 >= 0)>(%y, %x) {
        %sum = affine.for %r = 0 to 3 iter_args(%outer = %zero) -> f32 {
          %row = affine.for %c = 0 to 3 iter_args(%inner = %outer) -> f32 {
            %v = affine.load %window[%r, %c] : memref<3x3xf32>
            %w = affine.load %k[%r, %c] : memref<3x3xf32>
            %p = arith.mulf %v, %w : f32
            %s = arith.addf %inner, %p : f32
            affine.yield %s : f32
          }
          affine.yield %row : f32
        }
        affine.store %sum, %out[%y - 2, %x - 2] : memref<14x14xf32>
      }
    }
  }
  return
}
// -----
func.func @conv(%in: memref<16x16xf32>, %k: memref<3x3xf32>, %out: memref<14x14xf32>) {
  %zero = arith.constant 0.0 : f32
  %lines = memref.alloca() : memref<2x16xf32>
  %window = memref.alloca() : memref<3x3xf32>
  linalg.fill ins(%zero : f32) outs(%lines : memref<2x16xf32>)
  linalg.fill ins(%zero : f32) outs(%window : memref<3x3xf32>)
  affine.for %y = 0 to 16 {
    affine.for %x = 0 to 16 {
      affine.for %r = 0 to 3 {
        affine.for %c = 0 to 2 {
          %next = affine.load %window[%r, %c + 1] : memref<3x3xf32>
          affine.store %next, %window[%r, %c] : memref<3x3xf32>
        }
      }
      %top = affine.load %lines[0, %x] : memref<2x16xf32>
      %middle = affine.load %lines[1, %x] : memref<2x16xf32>
      %pixel = affine.load %in[%y, %x] : memref<16x16xf32>
      affine.store %top, %window[0, 2] : memref<3x3xf32>
      affine.store %middle, %window[1, 2] : memref<3x3xf32>
      affine.store %pixel, %window[2, 2] : memref<3x3xf32>
      affine.store %pixel, %lines[0, %x] : memref<2x16xf32>
      affine.store %pixel, %lines[1, %x] : memref<2x16xf32>
      affine.if affine_set<(y, x) : (y - 2 >= 0, x - 2 >= 0)>(%y, %x) {
        %sum = affine.for %r = 0 to 3 iter_args(%outer = %zero) -> f32 {
          %row = affine.for %c = 0 to 3 iter_args(%inner = %outer) -> f32 {
            %v = affine.load %window[%r, %c] : memref<3x3xf32>
            %w = affine.load %k[%r, %c] : memref<3x3xf32>
            %p = arith.mulf %v, %w : f32
            %s = arith.addf %inner, %p : f32
            affine.yield %s : f32
          }
          affine.yield %row : f32
        }
        affine.store %sum, %out[%y - 2, %x - 2] : memref<14x14xf32>
      }
    }
  }
  return
}
