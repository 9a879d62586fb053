# RUN: kernel while_loop
from polyir.hls import int32, kernel


@kernel
def while_loop(n: int32):
    while n:
        n -= 1
