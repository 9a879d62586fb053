module {
  func.func @disjunction(%a: memref<4x4xi8> {llvm.noalias}, %n: i32) attributes {itypes = "us", otypes = ""} {
    %cst = arith.constant 1 : i32
    %0 = arith.subi %n, %cst : i32
    %1 = arith.index_cast %0 : i32 to index
    %cst_1 = arith.constant -56 : i8
    affine.for %i = 0 to 4 {
      affine.for %j = 0 to 4 {
        affine.if affine_set<(d0) : (d0 == 0)>(%i) {
          affine.store %cst_1, %a[%i, %j] {unsigned} : memref<4x4xi8>
        } else {
          affine.if affine_set<(d0)[s0] : (d0 - s0 == 0)>(%j)[%1] {
            affine.store %cst_1, %a[%i, %j] {unsigned} : memref<4x4xi8>
          } else {
            affine.if affine_set<(d0, d1) : (d0 - d1 == 0)>(%i, %j) {
              affine.if affine_set<(d0) : (d0 - 2 == 0)>(%i) {
              } else {
                affine.store %cst_1, %a[%i, %j] {unsigned} : memref<4x4xi8>
              }
            }
          }
        }
      } {loop_name = "j"}
    } {loop_name = "i"}
    return
  }
}
