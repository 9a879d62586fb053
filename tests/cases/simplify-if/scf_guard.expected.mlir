// RUN: opt --passes simplify-if
func.func @f(%a: memref<32xi32>, %x: i32) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c0 to %c8 step %c2 {
    memref.store %x, %a[%i] : memref<32xi32>
  }
  return
}
