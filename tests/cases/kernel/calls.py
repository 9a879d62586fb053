# RUN: kernel calls
from polyir.hls import int32, kernel


@kernel
def clamp(x: int32, high: int32 = 5) -> int32:
    if x > high:
        return high
    return max(x, -high)


@kernel
def add(source: int32[12], target: int32[12]):
    for i in range(12):
        target[i] += clamp(source[i]) + clamp(high=2, x=i)


@kernel
def calls(a: int32[12], b: int32[12]):
    add(a, b)
    add(b, a)
