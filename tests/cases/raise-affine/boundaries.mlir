// RUN: opt --passes raise-affine --explain
// EXPECT: scf.for == 1
func.func @f(%a: memref<8xi32>, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c8 = arith.constant 8 : i32
  "my.launch"() ({
    scf.for %i = %c0 to %c8 step %c1 : i32 {
      %at = arith.index_cast %i : i32 to index
      memref.store %i, %a[%at] : memref<8xi32>
    }
    scf.for %i = %c0 to %n step %c1 : i32 {
      "my.use"(%i) : (i32) -> ()
    }
    "my.end"() : () -> ()
  }) : () -> ()
  return
}
