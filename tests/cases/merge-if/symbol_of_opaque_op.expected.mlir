// RUN: opt --passes merge-if
// The first guard's result is a symbol only while that guard has no effects.
func.func @f(%a: memref<?xi32>, %x: i32, %n: index, %m: index) {
 affine.for %i = 0 to 4 {
  %r = affine.if affine_set<()[s0] : (s0 >= 0)>()[%n] -> index { affine.yield %n : index } else { affine.yield %m : index }
  affine.if affine_set<()[s0] : (s0 >= 0)>()[%n] { affine.store %x, %a[0] : memref<?xi32> }
  affine.dma_wait %a[symbol(%r)], %n : memref<?xi32>
 }
  return
}
