// RUN: opt --passes fold --explain
// EXPECT: arith.addi == 3
// EXPECT: affine.load == 2
func.func @f(%x: i32, %a: memref<2xi32>) -> i32 {
  %local = memref.alloca() : memref<1xi32>
  %sum = arith.addi %x, %x : i32
  affine.store %sum, %local[0] : memref<1xi32>
  "my.launch"() ({
    %first = arith.addi %x, %x : i32
    %seen = affine.load %local[0] : memref<1xi32>
    "my.end"(%first, %first, %seen) : (i32, i32, i32) -> ()
  }) : () -> ()
  hls.dataflow.task {
    %own = arith.addi %x, %x : i32
    affine.store %own, %a[0] : memref<2xi32>
  }
  affine.store %sum, %local[0] : memref<1xi32>
  "my.barrier"() : () -> ()
  %after = affine.load %local[0] : memref<1xi32>
  return %after : i32
}
// boundaries.mlir:10:5: remark: removed: it repeats %first [fold]
// boundaries.mlir:11:5: remark: kept: since the affine.store on line 7, the my.launch on line 8 may have changed it [fold]
// boundaries.mlir:20:3: remark: kept: since the affine.store on line 18, the my.barrier on line 19 may have changed it [fold]
