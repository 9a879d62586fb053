module {
  func.func @clamp(%x: i32, %high: i32) -> (i32) attributes {itypes = "ss", otypes = "s"} {
    %0 = arith.index_cast %x : i32 to index
    %1 = arith.index_cast %high : i32 to index
    %cst = arith.constant 0 : i32
    %2 = arith.subi %cst, %high : i32
    %3 = arith.maxsi %x, %2 : i32
    %4 = affine.if affine_set<()[s0, s1] : (s0 - s1 - 1 >= 0)>()[%0, %1] -> i32 {
      affine.yield %high : i32
    } else {
      affine.yield %3 : i32
    }
    return %4 : i32
  }
  func.func @add(%source: memref<12xi32> {llvm.noalias}, %target: memref<12xi32> {llvm.noalias}) attributes {itypes = "ss", otypes = ""} {
    %cst = arith.constant 5 : i32
    %cst_1 = arith.constant 2 : i32
    affine.for %i = 0 to 12 {
      %0 = affine.load %target[%i] : memref<12xi32>
      %1 = affine.load %source[%i] : memref<12xi32>
      %2 = func.call @clamp(%1, %cst) : (i32, i32) -> i32
      %3 = arith.index_cast %i : index to i32
      %4 = func.call @clamp(%3, %cst_1) : (i32, i32) -> i32
      %5 = arith.addi %2, %4 : i32
      %6 = arith.addi %0, %5 : i32
      affine.store %6, %target[%i] : memref<12xi32>
    } {loop_name = "i"}
    return
  }
  func.func @calls(%a: memref<12xi32> {llvm.noalias}, %b: memref<12xi32> {llvm.noalias}) attributes {itypes = "ss", otypes = ""} {
    func.call @add(%a, %b) : (memref<12xi32>, memref<12xi32>) -> ()
    func.call @add(%b, %a) : (memref<12xi32>, memref<12xi32>) -> ()
    return
  }
}
