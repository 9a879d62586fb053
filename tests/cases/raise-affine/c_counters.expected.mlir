// RUN: opt --passes raise-affine --explain
// EXPECT: scf.for == 0
// EXPECT: memref.load == 0
// EXPECT: memref.store == 0
// for (i = n - 1; i >= 0; i--) for (j = 0; j <= i; j++) sum += a[i * 64 + j];
func.func @f(%a: memref<4096xf32>, %out: memref<64xf32>, %n: i32) {
  %n_index = arith.index_cast %n : i32 to index
  %zero = arith.constant 0.0 : f32
  affine.for %k = 0 to %n_index {
    // rows, from the last
    %sum = affine.for %j = 0 to affine_map<(d0)[s0] -> (-d0 + s0)>(%k)[%n_index] iter_args(%s = %zero) -> (f32) {
      %j_i32 = arith.index_cast %j : index to i32
      // The counter is also data.
      %x = affine.load %a[%k * -64 + %j + symbol(%n_index) * 64 - 64] : memref<4096xf32>
      %w = arith.sitofp %j_i32 : i32 to f32
      %p = arith.mulf %x, %w : f32
      %t = arith.addf %s, %p : f32
      affine.yield %t : f32
    } {loop_name = "j", pipeline_ii = 1 : i32}
    affine.store %sum, %out[-%k + symbol(%n_index) - 1] : memref<64xf32>
  }
  return
}
// c_counters.mlir:12:3: remark: raised to affine.for [raise-affine]
// c_counters.mlir:15:5: remark: raised to affine.for [raise-affine]
// c_counters.mlir:20:7: remark: raised to affine.load [raise-affine]
// c_counters.mlir:27:5: remark: raised to affine.store [raise-affine]
