# RUN: kernel namesakes
from polyir.hls import int8, int32, int64, kernel


def scaler(factor, type_):
    @kernel
    def scale(x: type_) -> type_:
        y: type_ = x * factor
        return y

    return scale


double, triple = scaler(2, int8), scaler(3, int32)


@kernel
def namesakes(x: int32, flag: bool) -> int64:
    return triple(double(x)) if flag and x != 0 else x**3
