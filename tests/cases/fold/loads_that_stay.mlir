// RUN: opt --passes fold --explain
// EXPECT: affine.load == 6
func.func @marks(%a: memref<2xi8>, %x: i8, %u: i8) -> (i8, i8, i8) attributes {itypes = "usu"} {
  affine.store %x, %a[0] {to = "a"} : memref<2xi8>
  affine.store %u, %a[1] {to = "a"} : memref<2xi8>
  %converted = affine.load %a[0] {from = "a", unsigned} : memref<2xi8>
  %same = affine.load %a[1] {from = "a", unsigned} : memref<2xi8>
  %watched = affine.load %a[1] {my.volatile, unsigned} : memref<2xi8>
  return %converted, %same, %watched : i8, i8, i8
}
func.func @stream(%s: memref<1xi32, "stream:2">) -> (i32, i32) {
  %first = affine.load %s[0] : memref<1xi32, "stream:2">
  %second = affine.load %s[0] : memref<1xi32, "stream:2">
  return %first, %second : i32, i32
}
func.func @layout(%a: memref<2xi32, strided<[0]>>, %x: i32, %y: i32) -> i32 {
  affine.store %x, %a[0] : memref<2xi32, strided<[0]>>
  affine.store %y, %a[1] : memref<2xi32, strided<[0]>>
  %last = affine.load %a[0] : memref<2xi32, strided<[0]>>
  return %last : i32
}
func.func @symbol(%a: memref<4xindex>) {
  affine.for %i = 0 to 4 {
    affine.store %i, %a[%i] : memref<4xindex>
    %j = affine.load %a[%i] : memref<4xindex>
    %k = affine.apply affine_map<()[s0] -> (s0 * s0)>()[%j]
    affine.store %k, %a[%i] : memref<4xindex>
  }
  return
}
