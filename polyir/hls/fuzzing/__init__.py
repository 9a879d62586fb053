"""The fuzzers that hold kernels to plain Python on NumPy, and emitted C++ to the interpreter."""
