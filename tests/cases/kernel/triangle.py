# RUN: kernel triangle
from polyir.hls import float32, kernel


@kernel
def triangle(alpha: float32, a: float32[8, 6], c: float32[8, 8]):
    """A docstring is no statement."""
    row: float32[6] = 0
    for i in range(8):
        for k in range(len(row)):
            row[k] = alpha * a[i, k]
        for j in range(i + 1):
            c[i, j] *= 0.5
            for k in range(6):
                c[i, j] += row[k] * a[j, k]
