// RUN: opt --passes merge-if --explain
// EXPECT: scf.if == 2
func.func @f(%out: memref<4xi32>, %c: i1, %d: i1, %x: i32, %y: i32) {
  %p = memref.alloca() : memref<4xi32>
  %q = memref.alloca() : memref<4xi32>
  %local = arith.select %d, %p, %q : memref<4xi32>
  %any = arith.select %d, %local, %out : memref<4xi32>
  affine.store %y, %local[0] : memref<4xi32>
  scf.if %c {
    affine.store %x, %out[0] : memref<4xi32>
    affine.store %x, %out[1] : memref<4xi32>
  }
  affine.store %y, %any[1] : memref<4xi32>
  scf.if %c {
    affine.store %x, %out[1] : memref<4xi32>
  }
  return
}
// selected_array.mlir:12:3: remark: merged into the guard on line 8, which has the same condition [merge-if]
// selected_array.mlir:16:3: remark: not merged into the guard on line 8, which has the same condition: the affine.store on line 15 and the affine.store on line 17 conflict if %any and %out overlap [merge-if]
