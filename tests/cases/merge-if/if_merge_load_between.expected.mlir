// RUN: opt --passes simplify-if,merge-if --noalias
// The load between the conditionals sees the first store and not the second.
// Neither conditional may be moved across it.
#low = affine_set<(d0)[s0] : (s0 - d0 - 1 >= 0)>
func.func @kernel(%A: memref<8xi32>, %B: memref<8xi32>, %n: index) {
  %one = arith.constant 101 : i32
  %two = arith.constant 202 : i32
  affine.for %i = 0 to 8 {
    affine.if #low(%i)[%n] {
      affine.store %one, %A[%i] : memref<8xi32>
    }
    %seen = affine.load %A[%i] : memref<8xi32>
    affine.if #low(%i)[%n] {
      affine.store %two, %A[%i] : memref<8xi32>
    }
    affine.store %seen, %B[%i] : memref<8xi32>
  }
  return
}
