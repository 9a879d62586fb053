// RUN: opt --passes simplify-if
// The guard's result reaches a subscript through an opaque op.
func.func @f(%a: memref<?xi32>, %x: i32, %n: index, %m: index) {
 affine.for %i = 0 to 4 {
  %r = affine.if affine_set<()[s0] : (s0 mod 2 >= 0)>()[%n] -> index { affine.yield %i : index } else { affine.yield %m : index }
  %d = index.add %r, %n
  affine.store %x, %a[symbol(%d)] : memref<?xi32>
 }
  return
}
