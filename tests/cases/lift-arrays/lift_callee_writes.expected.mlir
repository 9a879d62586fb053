// RUN: opt --passes lift-arrays
// The array is filled with constants, then handed to a function that overwrites one element.
// The later load must not be replaced by the initial constant.
// EXPECT: memref.alloca >= 1
func.func private @poke(%M: memref<2xi32>, %x: i32) {
  affine.store %x, %M[1] : memref<2xi32>
  return
}
func.func @kernel(%x: i32) -> i32 {
  %T = memref.alloca() : memref<2xi32>
  %table = memref.get_global @__table_97390d6b : memref<2xi32>
  memref.copy %table, %T : memref<2xi32> to memref<2xi32>
  func.call @poke(%T, %x) : (memref<2xi32>, i32) -> ()
  %v = affine.load %T[1] : memref<2xi32>
  return %v : i32
}
memref.global "private" constant @__table_97390d6b : memref<2xi32> = dense<[101, 202]>
