"""CUDA-Q's cc dialect."""
