"""A matrix product on a 4x4 grid of processing elements, which streams join to their neighbours.

Rows of `a` flow to the right, and columns of `b` flow down. Each element keeps one sum of a tile.
"""

# An annotation alone makes a stream, and a loop's variable is also its name.
# ruff: noqa: F821, B007

import sys

import numpy as np

from polyir import hls
from polyir.hls import Stream, int8, int32

M, N, K = 16, 16, 16
P = 4  # The grid has so many rows, and so many columns.
TILES = (M // P) * (N // P)


@hls.kernel
def feed_rows(a: int8[M, K], right: Stream[int8][P, P + 1]):
    for ti in range(M // P):
        for tj in range(N // P):
            for k in range(K):
                for i in range(P):
                    right[i, 0].put(a[ti * P + i, k])


@hls.kernel
def feed_columns(b: int8[K, N], down: Stream[int8][P + 1, P]):
    for ti in range(M // P):
        for tj in range(N // P):
            for k in range(K):
                for j in range(P):
                    down[0, j].put(b[k, tj * P + j])


@hls.kernel
def element(
    west: Stream[int8],
    east: Stream[int8],
    north: Stream[int8],
    south: Stream[int8],
    sums: Stream[int32],
):
    for tile in range(TILES):
        total: int32 = 0
        for k in range(K):
            x, y = west.get(), north.get()
            total += int32(x) * y
            east.put(x)
            south.put(y)
        sums.put(total)


@hls.kernel
def discard(edge: Stream[int8]):
    for item in range(TILES * K):
        edge.get()


@hls.kernel
def collect(sums: Stream[int32][P, P], c: int32[M, N]):
    for ti in range(M // P):
        for tj in range(N // P):
            for i in range(P):
                for j in range(P):
                    c[ti * P + i, tj * P + j] = sums[i, j].get()


@hls.kernel
def systolic(a: int8[M, K], b: int8[K, N], c: int32[M, N]):
    right: Stream[int8, 16][P, P + 1]
    down: Stream[int8, 16][P + 1, P]
    sums: Stream[int32][P, P]
    feed_rows(a, right)
    feed_columns(b, down)
    for i in range(P):
        for j in range(P):
            element(right[i, j], right[i, j + 1], down[i, j], down[i + 1, j], sums[i, j])
    for edge in range(P):
        discard(right[edge, P])
        discard(down[P, edge])
    collect(sums, c)


def design():
    schedule = hls.Schedule(systolic).unroll("j").unroll("i").unroll("edge")
    schedule.partition("a", f"cyclic:{P},none").partition("b", f"none,cyclic:{P}")
    for loop in ("feed_rows:k", "feed_columns:k", "element:k", "collect:j"):
        schedule.pipeline(loop)
    return schedule.optimize("fold")


def reference(a, b, c):
    c[...] = a.astype(np.int32) @ b


def inputs(rng):
    a, b = (rng.integers(-128, 128, shape, np.int8) for shape in ((M, K), (K, N)))
    return [a, b, np.zeros((M, N), np.int32)]


if __name__ == "__main__":
    sys.stdout.write(hls.emit(design()))
