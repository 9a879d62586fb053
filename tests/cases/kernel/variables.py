# RUN: kernel variables
import math

import numpy as np

from polyir.hls import float32, index, kernel


@kernel
def variables(a: float32[12], n: index) -> tuple[float32, index]:
    window = np.zeros(3, np.float32)
    best, where = -math.inf, -1
    for i in range(12):
        for k in range(2, 0, -1):
            window[k] = window[k - 1]
        window[0] = a[i]
        a[i] = window[0] + window[2]
        if a[i] > best:
            best, where = a[i], i
    if n > 2:
        return best, where
    if where == n:
        return 0, 0
    return -best, n
