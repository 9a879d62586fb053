# RUN: kernel integers
import numpy as np

from polyir.hls import int8, int16, int32, kernel, uint8, uint32

GRID = np.array([[1, -2, 3], [4, 5, -6]], np.int16)


@kernel
def integers(a: int8[12], u: uint8[12], w: uint32[12], out: int32[12, 14]):
    for i in range(12):
        d = a[11 - i] | 1
        out[i, 0], out[i, 1] = a[i] // d, a[i] % d
        out[i, 2] = a[i] * a[i] * 9 + a[i] % -3 + a[i] % 5
        out[i, 3] = u[i] + a[i]
        out[i, 4] = (u[i] - 200) // 3 % 50
        out[i, 5] = np.int32(max(u[i], 100)) // 2 + int(min(a[i], d, 3)) + abs(a[i])
        out[i, 6] = (u[i] > a[i]) + 2 * (u[i] < 300) + 4 * (w[i] >= -1)
        out[i, 7] = (a[i] >> 2) ^ (u[i] << (u[i] % 11)) ^ (a[i] >> 9)
        out[i, 8] = ~u[i] + GRID[i % 2, i % 3] ** 2
        out[i, 9] = w[i] * 2654435761 >> 20
        out[i, 10] = a[i] / 4 * 3
        out[i, 11] = int16(a[i]) * 100
        out[i, 12] = (i * i - 20) // 7 + (i * i - 20) % 7
        out[i, 13] = GRID[1][u[i] % 3]
