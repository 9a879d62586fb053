module {
  func.func @while_loop(%n: i32) attributes {itypes = "s", otypes = ""} {
    %cst = arith.constant 0 : i32
    %cst_1 = arith.constant 1 : i32
    %2 = scf.while (%n_1 = %n) : (i32) -> i32 {
      %0 = arith.cmpi ne, %n_1, %cst : i32
      scf.condition(%0) %n_1 : i32
    } do {
    ^bb0(%n_2: i32):
      %1 = arith.subi %n_2, %cst_1 : i32
      scf.yield %1 : i32
    }
    return
  }
}
