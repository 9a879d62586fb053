// RUN: opt --passes fold --explain
// EXPECT: memref.alloc == 0
// EXPECT: memref.alloca == 3
func.func private @observe(%a: memref<1xi32>)
func.func @chain(%a: memref<4xi32>) {
  %first = memref.alloc() : memref<4xi32>
  %second = memref.alloc() {name = "second"} : memref<4xi32>
  memref.copy %a, %first : memref<4xi32> to memref<4xi32>
  affine.for %i = 0 to 4 {
    %v = affine.load %first[%i] : memref<4xi32>
    affine.store %v, %second[%i] : memref<4xi32>
  }
  memref.dealloc %first : memref<4xi32>
  return
}
func.func @overwritten(%n: index, %x: i32, %y: i32) -> i32 {
  %t = memref.alloca() : memref<2xi32>
  affine.store %x, %t[0] : memref<2xi32>
  affine.store %x, %t[1] : memref<2xi32>
  affine.store %y, %t[0] : memref<2xi32>
  %v = affine.load %t[symbol(%n) mod 2] : memref<2xi32>
  affine.store %v, %t[1] : memref<2xi32>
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
  %t = memref.alloc() : memref<4xi32>
  affine.for %i = 0 to 4 {
    %popped = affine.load %q[%i] : memref<4xi32, "stream:2">
    affine.store %popped, %t[%i] : memref<4xi32>
  }
  return
}
