"""A 3x3 edge filter on a 1080p image. Line buffers let it read each pixel once."""

import sys

import numpy as np

from polyir import hls
from polyir.hls import int16, uint8

ROWS, COLUMNS = 1080, 1920


@hls.kernel
def sobel(image: uint8[ROWS, COLUMNS], weights: int16[3, 3], out: int16[ROWS - 2, COLUMNS - 2]):
    for y in range(ROWS - 2):
        for x in range(COLUMNS - 2):
            total: int16 = 0
            for dy in range(3):
                for dx in range(3):
                    total += image[y + dy, x + dx] * weights[dy, dx]
            out[y, x] = total


def design():
    schedule = hls.Schedule(sobel, noalias=True)
    schedule.reuse_at("image", "y").reuse_at("image", "x").pipeline("x")
    return (
        schedule.partition("image_lines").partition("image_window").partition("weights", "complete")
    )


def reference(image, weights, out):
    out[:] = sum(
        image[dy : dy + ROWS - 2, dx : dx + COLUMNS - 2] * weights[dy, dx]
        for dy, dx in np.ndindex(3, 3)
    )


def inputs(rng):
    weights = np.array([[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]], np.int16)
    return [
        rng.integers(0, 256, (ROWS, COLUMNS), np.uint8),
        weights,
        np.zeros((ROWS - 2, COLUMNS - 2), np.int16),
    ]


if __name__ == "__main__":
    sys.stdout.write(hls.emit(design()))
