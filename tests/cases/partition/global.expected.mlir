// RUN: schedule --noalias partition("table", "complete")
memref.global "private" constant @table : memref<2xi32> = dense<[3, 4]>
func.func @f() -> i32 {
  %t = memref.get_global @table : memref<2xi32> {hls.partition = "complete"}
  %r = affine.load %t[1] : memref<2xi32>
  return %r : i32
}
