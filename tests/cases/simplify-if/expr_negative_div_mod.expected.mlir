// RUN: opt --passes simplify-if,merge-if --noalias
// The dividends go negative, exact multiples included. floordiv rounds down, ceildiv rounds up
// and mod lies in 0..2; an index argument must not be assumed non-negative.
func.func @kernel(%A: memref<4x4xi64>, %n: index) {
  %yes = arith.constant 1 : i64
  %no = arith.constant 0 : i64
  affine.for %i = 0 to 4 {
    %f = affine.apply affine_map<(d0)[s0] -> ((s0 - d0 * 2) floordiv 3)>(%i)[%n]
    %c = affine.apply affine_map<(d0)[s0] -> ((s0 - d0 * 2) ceildiv 3)>(%i)[%n]
    %m = affine.apply affine_map<(d0)[s0] -> ((s0 - d0 * 2) mod 3)>(%i)[%n]
    %fi = arith.index_cast %f : index to i64
    %ci = arith.index_cast %c : index to i64
    %mi = arith.index_cast %m : index to i64
    affine.store %fi, %A[%i, 0] : memref<4x4xi64>
    affine.store %ci, %A[%i, 1] : memref<4x4xi64>
    affine.store %mi, %A[%i, 2] : memref<4x4xi64>
    %sign = affine.if affine_set<(d0)[s0] : ((s0 + d0) floordiv 4 >= 0)>(%i)[%n] -> i64 {
      affine.yield %yes : i64
    } else {
      affine.yield %no : i64
    }
    affine.store %sign, %A[%i, 3] : memref<4x4xi64>
  }
  return
}
