# RUN: kernel floats
import math

import numpy as np

from polyir.hls import float16, float32, float64, kernel


@kernel
def floats(x: float64[12], y: float32[12], h: float16[12], out: float64[12, 8]):
    for i in range(12):
        out[i, 0], out[i, 1] = x[i] // 0.1, x[i] % -0.7
        out[i, 2] = y[i] * 0.1 + i
        out[i, 3] = math.sqrt(abs(x[i])) + math.exp(-(x[i] ** 2)) + math.atan2(x[i], math.pi)
        out[i, 4] = math.floor(x[i]) + math.ceil(y[i]) * round(x[i]) + int(y[i])
        out[i, 5] = max(y[i], 0.5) * min(x[i], x[0])
        out[i, 6] = h[i] * 0.3 + y[i]
        out[i, 7] = y[i] * np.int32(3) + float32(x[i]) if y[i] > -math.inf else x[i]
