// RUN: opt --passes dedup-functions
// The twins return different addresses, so they are not equivalent.
// EXPECT: func.func == 5
func.func private @one() { return }
func.func private @two() { return }
func.func private @first() -> (() -> ()) {
  %f = func.constant @one : () -> ()
  return %f : () -> ()
}
func.func private @second() -> (() -> ()) {
  %f = func.constant @two : () -> ()
  return %f : () -> ()
}
func.func @both() -> (() -> (), () -> ()) {
  %f = func.call @first() : () -> (() -> ())
  %g = func.call @second() : () -> (() -> ())
  return %f, %g : () -> (), () -> ()
}
