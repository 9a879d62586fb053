// RUN: opt --passes simplify-if,merge-if --noalias
// The two sets are spelled differently and take operands in a different order,
// but hold for the same integer points. The conditionals must be merged.
// EXPECT: affine.if <= 1
#first = affine_set<(d0, d1)[s0] : (d0 - d1 >= 0, s0 - d0 - 1 >= 0)>
#second = affine_set<(d0, d1)[s0] : (s0 * 2 - d1 * 2 - 1 >= 0, d1 * 3 - d0 * 3 + 2 >= 0, s0 - d0 - 1 >= 0)>
func.func @kernel(%A: memref<6x6xi32>, %B: memref<6x6xi32>, %n: index, %x: i32) {
  affine.for %i = 0 to 6 {
    affine.for %j = 0 to 6 {
      affine.if #first(%i, %j)[%n] {
        affine.store %x, %A[%i, %j] : memref<6x6xi32>
      }
      affine.if #second(%j, %i)[%n] {
        affine.store %x, %B[%i, %j] : memref<6x6xi32>
      }
    }
  }
  return
}
