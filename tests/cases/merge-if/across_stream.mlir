// RUN: opt --passes merge-if --noalias
// EXPECT: affine.if == 3
// The stores to the local array cross the stream's read. Those to the argument do not.
#first = affine_set<(d0) : (d0 == 0)>
#last = affine_set<(d0) : (d0 - 3 == 0)>
func.func @sum(%in: !dataflow.stream<i32, 4>, %out: memref<2xi32>) -> i32 {
  %zero = arith.constant 0 : i32
  %own = memref.alloca() : memref<2xi32>
  affine.for %i = 0 to 4 {
    affine.if #first(%i) {
      affine.store %zero, %own[0] : memref<2xi32>
    }
    %x = dataflow.stream_read %in : (!dataflow.stream<i32, 4>) -> i32
    affine.if #first(%i) {
      affine.store %x, %own[1] : memref<2xi32>
    }
    %y = affine.load %own[1] : memref<2xi32>
    affine.if #last(%i) {
      affine.store %y, %out[0] : memref<2xi32>
    }
    %z = dataflow.stream_read %in : (!dataflow.stream<i32, 4>) -> i32
    affine.if #last(%i) {
      affine.store %z, %out[1] : memref<2xi32>
    }
  }
  %r = affine.load %own[0] : memref<2xi32>
  return %r : i32
}
