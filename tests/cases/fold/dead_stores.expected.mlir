// RUN: opt --passes fold --explain
// EXPECT: memref.alloc == 0
// EXPECT: memref.alloca == 3
func.func private @observe(%a: memref<1xi32>)
func.func @chain(%a: memref<4xi32>) {
  return
}
func.func @overwritten(%n: index, %x: i32, %y: i32) -> i32 {
  %t = memref.alloca() : memref<2xi32>
  affine.store %x, %t[1] : memref<2xi32>
  affine.store %y, %t[0] : memref<2xi32>
  %v = affine.load %t[symbol(%n) mod 2] : memref<2xi32>
  return %v : i32
}
func.func @next_iteration(%a: memref<4xi32>, %x: i32) {
  %previous = memref.alloca() : memref<1xi32>
  affine.store %x, %previous[0] : memref<1xi32>
  affine.for %i = 0 to 4 {
    %old = affine.load %previous[0] : memref<1xi32>
    %new = affine.load %a[%i] : memref<4xi32>
    affine.store %old, %a[%i] : memref<4xi32>
    affine.store %new, %previous[0] : memref<1xi32>
  }
  return
}
func.func @escapes(%x: i32) {
  %t = memref.alloca() : memref<1xi32>
  call @observe(%t) : (memref<1xi32>) -> ()
  affine.store %x, %t[0] : memref<1xi32>
  call @observe(%t) : (memref<1xi32>) -> ()
  return
}
func.func @drains(%q: memref<4xi32, "stream:2">) {
  affine.for %i = 0 to 4 {
    %popped = affine.load %q[%i] : memref<4xi32, "stream:2">
  }
  return
}
// dead_stores.mlir:8:3: remark: removed: nothing reads %first [fold]
// dead_stores.mlir:11:5: remark: removed: nothing reads %second [fold]
// dead_stores.mlir:18:3: remark: removed: the affine.store on line 20 overwrites it unread [fold]
// dead_stores.mlir:22:3: remark: removed: nothing reads %t after it [fold]
// dead_stores.mlir:29:5: remark: kept: since the affine.store on line 27, the affine.store on line 32 may have changed it [fold]
// dead_stores.mlir:47:5: remark: removed: nothing reads %t [fold]
