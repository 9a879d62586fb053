// error: cannot make i perfect: %row, a memref<4xi32>, cannot be kept between iterations
