"""The kernel fuzzer: it draws kernels, and holds them to plain Python on NumPy."""
