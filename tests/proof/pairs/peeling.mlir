func.func @differences(%a: memref<?xf32>, %b: memref<?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    %x = affine.load %a[%i] : memref<?xf32>
    %y = affine.if affine_set<(i) : (i == 0)>(%i) -> f32 {
      affine.yield %x : f32
    } else {
      %before = affine.load %a[%i - 1] : memref<?xf32>
      %d = arith.subf %x, %before : f32
      affine.yield %d : f32
    }
    affine.store %y, %b[%i] : memref<?xf32>
  }
  return
}
// -----
func.func @differences(%a: memref<?xf32>, %b: memref<?xf32>, %n: index) {
  affine.if affine_set<()[n] : (n - 1 >= 0)>()[%n] {
    %x = affine.load %a[0] : memref<?xf32>
    affine.store %x, %b[0] : memref<?xf32>
  }
  affine.for %i = 1 to %n {
    %x = affine.load %a[%i] : memref<?xf32>
    %before = affine.load %a[%i - 1] : memref<?xf32>
    %d = arith.subf %x, %before : f32
    affine.store %d, %b[%i] : memref<?xf32>
  }
  return
}
// -----
func.func @differences(%a: memref<?xf32>, %b: memref<?xf32>, %n: index) {
  affine.if affine_set<()[n] : (n >= 0)>()[%n] {
    %x = affine.load %a[0] : memref<?xf32>
    affine.store %x, %b[0] : memref<?xf32>
  }
  affine.for %i = 1 to %n {
    %x = affine.load %a[%i] : memref<?xf32>
    %before = affine.load %a[%i - 1] : memref<?xf32>
    %d = arith.subf %x, %before : f32
    affine.store %d, %b[%i] : memref<?xf32>
  }
  return
}
