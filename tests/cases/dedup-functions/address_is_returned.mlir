// RUN: opt --passes dedup-functions
// The caller can compare the two addresses.
// EXPECT: func.func == 3
func.func private @one() {
  return
}
func.func private @two() {
  return
}
func.func @pick() -> (() -> (), () -> ()) {
  %f = constant @one : () -> ()
  %g = constant @two : () -> ()
  return %f, %g : () -> (), () -> ()
}
