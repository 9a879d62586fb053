module {
  func.func @scale(%x: i8) -> (i8) attributes {itypes = "s", otypes = "s"} {
    %cst = arith.constant 2 : i8
    %0 = arith.muli %x, %cst : i8
    return %0 : i8
  }
  func.func @scale_1(%x: i32) -> (i32) attributes {itypes = "s", otypes = "s"} {
    %cst = arith.constant 3 : i32
    %0 = arith.muli %x, %cst : i32
    return %0 : i32
  }
  func.func @namesakes(%x: i32, %flag: i1) -> (i64) attributes {itypes = "su", otypes = "s"} {
    %0 = arith.index_cast %x : i32 to index
    %1 = arith.trunci %x : i32 to i8
    %5 = arith.muli %x, %x : i32
    %6 = arith.muli %5, %x : i32
    %8 = scf.if %flag -> i32 {
      %7 = affine.if affine_set<()[s0] : (s0 == 0)>()[%0] -> i32 {
        affine.yield %6 : i32
      } else {
        %2 = func.call @scale(%1) : (i8) -> i8
        %3 = arith.extsi %2 : i8 to i32
        %4 = func.call @scale_1(%3) : (i32) -> i32
        affine.yield %4 : i32
      }
      scf.yield %7 : i32
    } else {
      scf.yield %6 : i32
    }
    %9 = arith.extsi %8 : i32 to i64
    return %9 : i64
  }
}
