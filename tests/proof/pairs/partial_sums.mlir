func.func @total(%a: memref<256xi32>) -> i32 {
  %zero = arith.constant 0 : i32
  %sum = affine.for %i = 0 to 256 iter_args(%s = %zero) -> i32 {
    %x = affine.load %a[%i] : memref<256xi32>
    %t = arith.addi %s, %x : i32
    affine.yield %t : i32
  }
  return %sum : i32
}
// -----
func.func @total(%a: memref<256xi32>) -> i32 {
  %zero = arith.constant 0 : i32
  %parts = memref.alloca() : memref<4xi32>
  linalg.fill ins(%zero : i32) outs(%parts : memref<4xi32>)
  affine.for %i = 0 to 256 {
    %x = affine.load %a[%i] : memref<256xi32>
    %s = affine.load %parts[%i mod 4] : memref<4xi32>
    %t = arith.addi %s, %x : i32
    affine.store %t, %parts[%i mod 4] : memref<4xi32>
  }
  %sum = affine.for %k = 0 to 4 iter_args(%s = %zero) -> i32 {
    %x = affine.load %parts[%k] : memref<4xi32>
    %t = arith.addi %s, %x : i32
    affine.yield %t : i32
  }
  return %sum : i32
}
// -----
func.func @total(%a: memref<256xi32>) -> i32 {
  %zero = arith.constant 0 : i32
  %parts = memref.alloca() : memref<4xi32>
  linalg.fill ins(%zero : i32) outs(%parts : memref<4xi32>)
  affine.for %i = 0 to 256 {
    %x = affine.load %a[%i] : memref<256xi32>
    %s = affine.load %parts[%i mod 4] : memref<4xi32>
    %t = arith.addi %s, %x : i32
    affine.store %t, %parts[%i mod 4] : memref<4xi32>
  }
  %sum = affine.for %k = 0 to 3 iter_args(%s = %zero) -> i32 {
    %x = affine.load %parts[%k] : memref<4xi32>
    %t = arith.addi %s, %x : i32
    affine.yield %t : i32
  }
  return %sum : i32
}
