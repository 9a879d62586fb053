// RUN: opt --passes raise-affine --explain
// EXPECT: scf.for == 0
// EXPECT: memref.load == 0
// EXPECT: memref.store == 0
// for (i = n - 1; i >= 0; i--) for (j = 0; j <= i; j++) sum += a[i * 64 + j];
func.func @f(%a: memref<4096xf32>, %out: memref<64xf32>, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c64 = arith.constant 64 : i32
  %zero = arith.constant 0.0 : f32
  %hi = arith.subi %n, %c1 overflow<nsw> : i32
  scf.for %k = %c0 to %n step %c1 : i32 {  // rows, from the last
    %i = arith.subi %hi, %k overflow<nsw> : i32
    %end = arith.addi %i, %c1 overflow<nsw> : i32
    %sum = scf.for %j = %c0 to %end step %c1 iter_args(%s = %zero) -> f32 : i32 {
      %row = arith.muli %i, %c64 overflow<nsw> : i32
      %flat = arith.addi %row, %j overflow<nsw> : i32
      %at = arith.index_cast %flat : i32 to index
      // The counter is also data.
      %x = memref.load %a[%at] : memref<4096xf32>
      %w = arith.sitofp %j : i32 to f32
      %p = arith.mulf %x, %w : f32
      %t = arith.addf %s, %p : f32
      scf.yield %t : f32
    } {loop_name = "j", pipeline_ii = 1 : i32}
    %to = arith.index_cast %i : i32 to index
    memref.store %sum, %out[%to] : memref<64xf32>
  }
  return
}
