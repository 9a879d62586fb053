// RUN: opt --passes dedup-functions
// The linker may replace either function, so the call keeps its callee.
func.func @a() -> i32 attributes {llvm.linkage = #llvm.linkage<weak>} {
  %k = arith.constant 0 : i32
  return %k : i32
}
func.func @b() -> i32 attributes {llvm.linkage = #llvm.linkage<weak>} {
  %k = arith.constant 0 : i32
  return %k : i32
}
func.func @f() -> i32 {
  %r = func.call @b() : () -> i32
  return %r : i32
}
