// Gauss-Seidel smoothing, in place: each point becomes the mean of itself and its four diagonal
// neighbours. Those in the row above are already new, and those in the row below are still old.
func.func @seidel(%u: memref<20x20xf32>) {
  %five = arith.constant 5.0 : f32
  affine.for %t = 0 to 4 {
    affine.for %i = 1 to 19 {
      affine.for %j = 1 to 19 {
        %nw = affine.load %u[%i - 1, %j - 1] : memref<20x20xf32>
        %ne = affine.load %u[%i - 1, %j + 1] : memref<20x20xf32>
        %here = affine.load %u[%i, %j] : memref<20x20xf32>
        %sw = affine.load %u[%i + 1, %j - 1] : memref<20x20xf32>
        %se = affine.load %u[%i + 1, %j + 1] : memref<20x20xf32>
        %above = arith.addf %nw, %ne : f32
        %below = arith.addf %sw, %se : f32
        %around = arith.addf %above, %below : f32
        %sum = arith.addf %around, %here : f32
        %mean = arith.divf %sum, %five : f32
        affine.store %mean, %u[%i, %j] : memref<20x20xf32>
      }
    }
  }
  return
}
