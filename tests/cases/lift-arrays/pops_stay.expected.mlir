// RUN: opt --passes lift-arrays
// EXPECT: affine.load == 1
func.func @pops(%q: memref<4xi32, "stream:4">, %n: index) -> i32 {
  %t = memref.get_global @__table_9cf5cd21 : memref<4xi32>
  affine.for %i = 0 to 4 {
    %v = affine.load %q[0] : memref<4xi32, "stream:4">
  }
  %r = memref.load %t[%n] : memref<4xi32>
  return %r : i32
}
memref.global "private" constant @__table_9cf5cd21 : memref<4xi32> = dense<1>
