# RUN: kernel convolution
from polyir.hls import float32, kernel

TAPS = [0.1, 0.7, 0.2]
N = 6


@kernel
def convolution(image: float32[N, N], out: float32[N, N]):
    for i in range(N):
        for j in range(image.shape[1]):
            total = 0
            for p in range(3):
                for q in range(len(TAPS)):
                    y, x = i + p - 1, j + q - 1
                    if 0 <= y < N and not (x < 0 or x >= N):
                        total += image[y][x] * TAPS[q]
            out[i, j] = total
