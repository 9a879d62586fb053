// RUN: opt --passes inline-elementals
// A load in the guard would keep its result from being a symbol.
func.func @f(%a: memref<?xi32>, %n: index, %m: index, %b: memref<4xindex>) {
 %t = tensor.generate { ^bb0(%k: index):
    %v = memref.load %b[%k] : memref<4xindex>
    tensor.yield %v : index } : tensor<4xindex>
 affine.for %i = 0 to 4 {
  %r = affine.if affine_set<()[s0] : (s0 >= 0)>()[%n] -> index { %e = tensor.extract %t[%n] : tensor<4xindex>
    affine.yield %e : index } else { affine.yield %m : index }
  %w = affine.load %a[symbol(%r)] : memref<?xi32>
 }
  return
}
