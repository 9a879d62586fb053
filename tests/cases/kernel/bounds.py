# RUN: kernel bounds
from polyir.hls import index, int32, kernel


@kernel
def bounds(a: int32[12], n: index, m: int32):
    for t in range(0, 12, 5):
        for i in range(max(t, 1), min(t + 5, 12, n + 8)):
            a[i] += a[i - 1]
        for i in range(min(t + 3, 11), max(t - 2, 0), -2):
            a[i] -= i
        for i in range(min(t, 3), max(t, 4)):
            a[i] ^= t
    for i in range(11, m - 1, -3):
        a[i] = a[i - 1 if i else 0] * 2
    for i in range(4):
        for j in range(a[i] % 5, -1, -1):
            for k in range(j, 6):
                a[k + 4] += j - a[-1]
