// RUN: schedule interchange("i", "j")
// The largest %j does not fit 64 bits.
#start = affine_map<(d0) -> (d0 * 4000000000000000000)>
#end = affine_map<(d0) -> (d0 * 4000000000000000000 + 2)>
func.func @f(%a: memref<4xindex>) {
  affine.for %i = 0 to 4 {
    affine.for %j = #start(%i) to #end(%i) {
      affine.store %j, %a[%i] : memref<4xindex>
    }
  }
  return
}
