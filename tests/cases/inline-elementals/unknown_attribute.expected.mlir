// RUN: opt --passes inline-elementals
// Inlining would lose the attributes.
func.func @f(%i: index) -> index {
  %t = tensor.generate { ^bb0(%k: index):
    tensor.yield %k : index } {foo} : tensor<4xindex>
  %v = tensor.extract %t[%i] {bar} : tensor<4xindex>
  return %v : index
}
