# RUN: kernel disjunction
from polyir.hls import int32, kernel, uint8


@kernel
def disjunction(a: uint8[4, 4], n: int32):
    for i in range(4):
        for j in range(4):
            if i == 0 or j == n - 1 or (i == j and i != 2):
                a[i, j] = 200
