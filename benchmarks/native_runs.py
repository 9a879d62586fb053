"""A kernel's first call, with its compilation, against the interpreter."""

import os
import time

import numpy as np

import polyir
from measure import Row, need
from polyir import hls

N = 256


def measure(folder):
    need("cc")
    os.environ["XDG_CACHE_HOME"] = str(folder)

    @hls.kernel
    def gemm(a: hls.float32[N, N], b: hls.float32[N, N], c: hls.float32[N, N]):
        for i in range(N):
            for j in range(N):
                for k in range(N):
                    c[i, j] += a[i, k] * b[k, j]

    a, b = np.random.default_rng(0).random((2, N, N), np.float32)
    compiled, interpreted = np.zeros((2, N, N), np.float32)
    start = time.perf_counter()
    gemm(a, b, compiled)
    middle = time.perf_counter()
    polyir.run(gemm.module, "gemm", a, b, interpreted, engine="interpreter")
    assert compiled.tobytes() == interpreted.tobytes()
    what = "a 256x256x256 gemm, with its compilation"
    yield Row(what, middle - start, "the interpreter", time.perf_counter() - middle)
