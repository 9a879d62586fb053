"""A tiled matrix product. The next tiles arrive in bursts while these are multiplied."""

import sys

import numpy as np

from polyir import hls
from polyir.hls import float32

N, TILE = 256, 32


@hls.kernel
def blocked(a: float32[N, N], b: float32[N, N], c: float32[N, N]):
    for i in range(N):
        for j in range(N):
            for k in range(N):
                c[i, j] += a[i, k] * b[k, j]


def design():
    schedule = hls.Schedule(blocked, noalias=True).tile(["i", "j", "k"], TILE)
    schedule.interchange("j_inner", "k_inner").interchange("i_inner", "k_inner").pipeline("i_inner")
    schedule.buffer_at("c", "j_outer").buffer_at("a", "k_outer").buffer_at(
        "b", "k_outer", double=True
    )
    return schedule.partition("b_buffer").partition("c_buffer")


def reference(a, b, c):
    c += a @ b


def inputs(rng):
    return [rng.random((N, N), np.float32) for _ in range(3)]


if __name__ == "__main__":
    sys.stdout.write(hls.emit(design()))
