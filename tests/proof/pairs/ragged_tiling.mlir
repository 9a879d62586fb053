func.func @gemm(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %c: memref<?x?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      affine.for %k = 0 to %n {
        %x = affine.load %a[%i, %k] : memref<?x?xf32>
        %y = affine.load %b[%k, %j] : memref<?x?xf32>
        %s = affine.load %c[%i, %j] : memref<?x?xf32>
        %p = arith.mulf %x, %y : f32
        %t = arith.addf %s, %p : f32
        affine.store %t, %c[%i, %j] : memref<?x?xf32>
      }
    }
  }
  return
}
// -----
#id = affine_map<(d) -> (d)>
#end = affine_map<(d)[n] -> (d + 7, n)>
func.func @gemm(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %c: memref<?x?xf32>, %n: index) {
  affine.for %ii = 0 to %n step 7 {
    affine.for %jj = 0 to %n step 7 {
      affine.for %kk = 0 to %n step 7 {
        affine.for %i = #id(%ii) to min #end(%ii)[%n] {
          affine.for %j = #id(%jj) to min #end(%jj)[%n] {
            affine.for %k = #id(%kk) to min #end(%kk)[%n] {
              %x = affine.load %a[%i, %k] : memref<?x?xf32>
              %y = affine.load %b[%k, %j] : memref<?x?xf32>
              %s = affine.load %c[%i, %j] : memref<?x?xf32>
              %p = arith.mulf %x, %y : f32
              %t = arith.addf %s, %p : f32
              affine.store %t, %c[%i, %j] : memref<?x?xf32>
            }
          }
        }
      }
    }
  }
  return
}
// -----
#id = affine_map<(d) -> (d)>
#end = affine_map<(d)[n] -> (d + 7, n)>
func.func @gemm(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %c: memref<?x?xf32>, %n: index) {
  affine.for %ii = 0 to %n step 7 {
    affine.for %jj = 0 to %n step 7 {
      affine.for %kk = 0 to affine_map<()[n] -> (n - 1)>()[%n] step 7 {
        affine.for %i = #id(%ii) to min #end(%ii)[%n] {
          affine.for %j = #id(%jj) to min #end(%jj)[%n] {
            affine.for %k = #id(%kk) to min #end(%kk)[%n] {
              %x = affine.load %a[%i, %k] : memref<?x?xf32>
              %y = affine.load %b[%k, %j] : memref<?x?xf32>
              %s = affine.load %c[%i, %j] : memref<?x?xf32>
              %p = arith.mulf %x, %y : f32
              %t = arith.addf %s, %p : f32
              affine.store %t, %c[%i, %j] : memref<?x?xf32>
            }
          }
        }
      }
    }
  }
  return
}
