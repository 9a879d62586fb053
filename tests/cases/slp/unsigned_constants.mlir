// RUN: opt --passes slp --noalias
// The vector constant keeps the attributes of its lanes.
func.func @f(%a: memref<2xi8>, %b: memref<2xi8>) {
  %c = arith.constant {unsigned} 200 : i8
  %d = arith.constant {unsigned} 201 : i8
  %0 = affine.load %a[0] {unsigned} : memref<2xi8>
  %1 = affine.load %a[1] {unsigned} : memref<2xi8>
  %s = arith.addi %0, %c {unsigned} : i8
  %t = arith.addi %1, %d {unsigned} : i8
  affine.store %s, %b[0] {unsigned} : memref<2xi8>
  affine.store %t, %b[1] {unsigned} : memref<2xi8>
  return
}
