func.func @relax(%a: memref<?x?xf32>, %n: index, %m: index) {
  affine.for %i = 1 to %n {
    affine.for %j = 1 to %m {
      %up = affine.load %a[%i - 1, %j] : memref<?x?xf32>
      %left = affine.load %a[%i, %j - 1] : memref<?x?xf32>
      %sum = arith.addf %up, %left : f32
      affine.store %sum, %a[%i, %j] : memref<?x?xf32>
    }
  }
  return
}
// -----
#first = affine_map<(t)[m] -> (1, t - m + 1)>
#end = affine_map<(t)[n] -> (n, t)>
func.func @relax(%a: memref<?x?xf32>, %n: index, %m: index) {
  affine.for %t = 2 to affine_map<()[n, m] -> (n + m - 1)>()[%n, %m] {
    affine.for %i = max #first(%t)[%m] to min #end(%t)[%n] {
      %up = affine.load %a[%i - 1, %t - %i] : memref<?x?xf32>
      %left = affine.load %a[%i, %t - %i - 1] : memref<?x?xf32>
      %sum = arith.addf %up, %left : f32
      affine.store %sum, %a[%i, %t - %i] : memref<?x?xf32>
    }
  }
  return
}
// -----
#first = affine_map<(t)[m] -> (1, t - m + 1)>
#end = affine_map<(t)[n] -> (n, t)>
func.func @relax(%a: memref<?x?xf32>, %n: index, %m: index) {
  affine.for %t = 2 to affine_map<()[n, m] -> (n + m - 2)>()[%n, %m] {
    affine.for %i = max #first(%t)[%m] to min #end(%t)[%n] {
      %up = affine.load %a[%i - 1, %t - %i] : memref<?x?xf32>
      %left = affine.load %a[%i, %t - %i - 1] : memref<?x?xf32>
      %sum = arith.addf %up, %left : f32
      affine.store %sum, %a[%i, %t - %i] : memref<?x?xf32>
    }
  }
  return
}
