# RUN: kernel branches
from polyir.hls import index, int32, kernel


@kernel
def branches(a: int32[12], b: int32[12], n: index) -> int32:
    count = 0
    for i in range(12):
        if i == 3 or (i > 8 and i != 10) or i < min(n, 2):
            step = 1
        elif i % 3 == 1 and (i - 7) // -2 < 2:
            step = a[i]
        elif i + 1 < 12 and -5 < a[i + 1] < a[i] + 9 <= 20:
            step = 3
        else:
            step = (i - 7) % -4
        if i == 0 or a[i - 1] > 0:
            count += step
        if i == 5:
            continue
        is_peak = (i < 11 and a[i + 1] < a[i]) or not a[i]
        b[i] = step if is_peak else -count
    return count
