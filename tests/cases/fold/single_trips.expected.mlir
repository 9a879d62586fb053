// RUN: opt --passes fold --explain
// EXPECT: affine.for == 2
// EXPECT: scf.for == 0
// EXPECT: affine.parallel == 0
func.func @f(%a: memref<8x8xi32>, %n: index, %x: i32) -> i32 {
  %batch = arith.constant 0 : index
  // There is one image.
  affine.for %i = 0 to 8 {
    affine.store %x, %a[%batch, %i] : memref<8x8xi32>
  }
  %i_0 = arith.constant 1 : index
  %j = arith.constant 2 : index
  affine.store %x, %a[%i_0, %j] : memref<8x8xi32>
  // This one may not run at all.
  affine.for %i = 0 to min affine_map<()[s0] -> (1, s0)>()[%n] {
    affine.store %x, %a[7, %i] : memref<8x8xi32>
  }
  %c3 = arith.constant 3 : i32
  %t = arith.muli %x, %c3 : i32
  return %t : i32
}
// single_trips.mlir:6:3: remark: replaced by its body: it runs once [fold]
// single_trips.mlir:6:3: remark: removed: it is 0 [fold]
// single_trips.mlir:8:7: remark: replaced by its body: it runs once [fold]
// single_trips.mlir:13:3: remark: replaced by its body: it runs once [fold]
// single_trips.mlir:13:3: remark: removed: it is 1 [fold]
// single_trips.mlir:13:3: remark: removed: it is 2 [fold]
// single_trips.mlir:22:3: remark: replaced by its body: it runs once [fold]
