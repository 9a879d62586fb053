# RUN: kernel odd_widths
from polyir.hls import Int, UInt, kernel


@kernel
def odd_widths(a: UInt(12)[2], x: Int(5), big: UInt(70)) -> tuple[Int(5), UInt(70), bool]:
    table: UInt(3)[2] = [7, 9]
    for i in range(2):
        a[i] += table[i]
    return x + 10, big * 2, x > 0
