# RUN: kernel unset_variable
from polyir.hls import int32, kernel


@kernel
def unset_variable(n: int32) -> int32:
    if n:
        x = 1
    return x
