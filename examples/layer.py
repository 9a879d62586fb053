"""An int8 convolution, a ReLU and 2x2 pooling, as three tasks with FIFOs between them."""

import sys

import numpy as np

from polyir import hls
from polyir.hls import int8, int32

N, SHIFT = 224, 9


@hls.kernel
def layer(image: int8[N + 2, N + 2], weights: int8[3, 3], out: int8[N // 2, N // 2]):
    sums = np.empty((N, N), np.int32)
    active = np.empty((N, N), np.int8)
    for y in range(N):
        for x in range(N):
            total: int32 = 0
            for dy in range(3):
                for dx in range(3):
                    total += int32(image[y + dy, x + dx]) * weights[dy, dx]
            sums[y, x] = total
    for i in range(N):
        for j in range(N):
            active[i, j] = min(max(sums[i, j] >> SHIFT, 0), 127)
    for p in range(N // 2):
        for q in range(N // 2):
            top = max(active[2 * p, 2 * q], active[2 * p, 2 * q + 1])
            out[p, q] = max(top, max(active[2 * p + 1, 2 * q], active[2 * p + 1, 2 * q + 1]))


def design():
    schedule = hls.Schedule(layer, noalias=True)
    schedule.reuse_at("image", "y").reuse_at("image", "x").buffer_at("active", "p")
    schedule.pipeline("x").pipeline("j").pipeline("q").dataflow().stream("sums").stream("active")
    return schedule.partition("image_lines").partition("image_window").partition("active_buffer")


def reference(image, weights, out):
    wide = image.astype(np.int32)
    sums = sum(wide[dy : dy + N, dx : dx + N] * weights[dy, dx] for dy, dx in np.ndindex(3, 3))
    out[:] = np.clip(sums >> SHIFT, 0, 127).reshape(N // 2, 2, N // 2, 2).max(axis=(1, 3))


def inputs(rng):
    return [
        rng.integers(-128, 128, shape, np.int8)
        for shape in ((N + 2, N + 2), (3, 3), (N // 2, N // 2))
    ]


if __name__ == "__main__":
    sys.stdout.write(hls.emit(design()))
