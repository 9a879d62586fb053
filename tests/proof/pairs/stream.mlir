func.func @chain(%in: memref<64xi32>, %out: memref<64xi32>) {
  affine.for %i = 0 to 64 {
    %x = affine.load %in[%i] : memref<64xi32>
    %y = arith.muli %x, %x : i32
    %z = arith.subi %y, %x : i32
    affine.store %z, %out[%i] : memref<64xi32>
  }
  return
}
// -----
func.func @chain(%in: memref<64xi32>, %out: memref<64xi32>) {
  %fifo = hls.dataflow.stream {depth = 2 : i32} : <i32, 2>
  affine.for %i = 0 to 64 {
    %x = affine.load %in[%i] : memref<64xi32>
    %y = arith.muli %x, %x : i32
    hls.dataflow.stream_write %fifo, %y : <i32, 2>, i32
  }
  affine.for %i = 0 to 64 {
    %y = hls.dataflow.stream_read %fifo : (!hls.stream<i32, 2>) -> i32
    %x = affine.load %in[%i] : memref<64xi32>
    %z = arith.subi %y, %x : i32
    affine.store %z, %out[%i] : memref<64xi32>
  }
  return
}
// -----
func.func @chain(%in: memref<64xi32>, %out: memref<64xi32>) {
  %fifo = hls.dataflow.stream {depth = 2 : i32} : <i32, 2>
  affine.for %i = 0 to 64 {
    %x = affine.load %in[%i] : memref<64xi32>
    %y = arith.muli %x, %x : i32
    hls.dataflow.stream_write %fifo, %x : <i32, 2>, i32
  }
  affine.for %i = 0 to 64 {
    %y = hls.dataflow.stream_read %fifo : (!hls.stream<i32, 2>) -> i32
    %x = affine.load %in[%i] : memref<64xi32>
    %z = arith.subi %y, %x : i32
    affine.store %z, %out[%i] : memref<64xi32>
  }
  return
}
