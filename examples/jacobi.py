"""Jacobi's five-point stencil. Each sweep reads its grid once, through a sliding window."""

import sys

import numpy as np

from polyir import hls
from polyir.hls import float32

N, STEPS = 250, 20


@hls.kernel
def jacobi(b: float32[N, N], a: float32[N, N]):
    for _t in range(STEPS):
        for i in range(1, N - 1):
            for j in range(1, N - 1):
                b[i, j] = 0.2 * (a[i, j] + a[i, j - 1] + a[i, j + 1] + a[i + 1, j] + a[i - 1, j])
        for y in range(1, N - 1):
            for x in range(1, N - 1):
                a[y, x] = 0.2 * (b[y, x] + b[y, x - 1] + b[y, x + 1] + b[y + 1, x] + b[y - 1, x])


def design():
    schedule = hls.Schedule(jacobi, noalias=True)
    for grid, row, column in (("a", "i", "j"), ("b", "y", "x")):
        schedule.reuse_at(grid, row).reuse_at(grid, column).pipeline(column)
        schedule.partition(f"{grid}_lines").partition(f"{grid}_window")
    return schedule


def reference(b, a):
    for _ in range(STEPS):
        for old, new in ((a, b), (b, a)):
            near = old[1:-1, 1:-1] + old[1:-1, :-2] + old[1:-1, 2:] + old[2:, 1:-1] + old[:-2, 1:-1]
            new[1:-1, 1:-1] = 0.2 * near


def inputs(rng):
    return [rng.random((N, N), np.float32) for _ in range(2)]


if __name__ == "__main__":
    sys.stdout.write(hls.emit(design()))
