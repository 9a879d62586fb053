func.func @chain(%in: memref<?xi32>, %out: memref<?xi32>, %n: index) {
  affine.for %i = 0 to %n {
    %x = affine.load %in[%i] : memref<?xi32>
    %y = arith.muli %x, %x : i32
    %z = arith.subi %y, %x : i32
    affine.store %z, %out[%i] : memref<?xi32>
  }
  return
}
// -----
func.func @chain(%in: memref<?xi32>, %out: memref<?xi32>, %n: index) {
  %fifo = hls.dataflow.stream {depth = 2 : i32} : <i32, 2>
  affine.for %i = 0 to %n {
    %x = affine.load %in[%i] : memref<?xi32>
    %y = arith.muli %x, %x : i32
    hls.dataflow.stream_write %fifo, %y : <i32, 2>, i32
  }
  affine.for %i = 0 to %n {
    %y = hls.dataflow.stream_read %fifo : (!hls.stream<i32, 2>) -> i32
    %x = affine.load %in[%i] : memref<?xi32>
    %z = arith.subi %y, %x : i32
    affine.store %z, %out[%i] : memref<?xi32>
  }
  return
}
// -----
func.func @chain(%in: memref<?xi32>, %out: memref<?xi32>, %n: index) {
  %fifo = hls.dataflow.stream {depth = 2 : i32} : <i32, 2>
  affine.for %i = 0 to %n {
    %x = affine.load %in[%i] : memref<?xi32>
    %y = arith.muli %x, %x : i32
    hls.dataflow.stream_write %fifo, %x : <i32, 2>, i32
  }
  affine.for %i = 0 to %n {
    %y = hls.dataflow.stream_read %fifo : (!hls.stream<i32, 2>) -> i32
    %x = affine.load %in[%i] : memref<?xi32>
    %z = arith.subi %y, %x : i32
    affine.store %z, %out[%i] : memref<?xi32>
  }
  return
}
