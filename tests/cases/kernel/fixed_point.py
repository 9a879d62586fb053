# RUN: kernel fixed_point
from polyir.hls import Fixed, UFixed, float32, kernel

TAPS = [0.25, 0.5]


@kernel
def fixed_point(a: Fixed(8, 4)[4], b: UFixed(7, 3)[4], out: Fixed(10, 5)[4, 8]):
    total: Fixed(12, 5) = 0
    for i in range(4):
        x, y = a[i], b[i]
        total += x * y
        out[i, 0], out[i, 1] = x - y, total
        out[i, 2] = x * Fixed(8, 4)(0.1) + TAPS[i % 2] * y
        out[i, 3] = max(abs(x), -y) if x < y else int(x)
        out[i, 4] = float32(x >> 1) * 1.5
        if y != 0:
            out[i, 5], out[i, 6], out[i, 7] = x / y, x // y, x % y
