"""Early exits, bits, rows, fixed-point modes and streams: on both engines, and in C++."""

# An annotation alone makes an array or a stream.
# ruff: noqa: F821

import itertools
import math
import os
import runpy
from fractions import Fraction

import numpy as np
import pytest

import polyir
from polyir.frontend.errors import KernelWarning
from polyir.hls import (
    Fixed,
    Int,
    Stream,
    UFixed,
    UInt,
    emit,
    float32,
    index,
    int8,
    int32,
    kernel,
    uint8,
    uint32,
)
from support.compiling import SANITISED, assert_all_pass
from support.outside import mlir_opt, need

HEADERS = os.environ.get("POLYIR_AP_TYPES")  # This folder has Xilinx's ap_fixed.h.


def euclid(a: int32[8], n: int32) -> int32:
    x, y, steps = a[0] & 255, a[1] & 255, 0
    while y != 0 and steps < 20:
        x, y = y, x % y
        steps += 1
        if x == n:
            break
        if x & 1:
            continue
        a[steps & 7] += 1
    return x + steps


def search(a: int32[8], n: int32) -> tuple[index, index]:
    for i in range(8):
        for j in range(7, i, -1):
            if a[j] < -9:
                break
            if a[i] + a[j] == n:
                return i, j
            a[j] ^= 1
        if a[i] > 9:
            return -2, i
        a[i] += 1
    return -1, -1


def endless(a: int32[8], n: int32) -> int32:
    k = 0
    while True:
        if k == 8:
            return -1
        while a[k] & 3:
            a[k] += 1
            if a[k] == n:
                return k
        k += 1


def strides(a: int32[8], n: int32):
    step = (n & 3) + 1
    for i in range(1, 8, step):
        a[i] += i
    for i in range(7, -1, -step):
        a[i] -= 3
    for i in range(4, 8 if a[0] > 0 else -1, step if a[0] > 0 else -step):
        if a[i] == 5:
            return
        a[i] *= 2
    a[0] = 99


def sorted_copy(a: int32[8], n: int32) -> int32[8]:
    if n == 2:
        return a
    r = np.zeros(8, np.int32)
    for i in range(8):
        j = i
        while j > 0 and r[j - 1] > a[i]:
            r[j] = r[j - 1]
            j -= 1
        r[j] = a[i]
        if a[i] == n:
            return r
    return r


FLOWS = [euclid, search, endless, strides, sorted_copy]


@pytest.mark.parametrize("engine", ["interpreter", "native"])
@pytest.mark.parametrize("function", FLOWS)
def test_control_flow_agrees_with_python(function, engine):
    need("g++")
    module, random = kernel(function).module, np.random.default_rng(0)
    for _ in range(25):
        ours, n = random.integers(-12, 12, 8).astype(np.int32), int(random.integers(0, 6))
        theirs = ours.copy()
        actual = polyir.run(module, function.__name__, ours, n, engine=engine)
        np.testing.assert_array_equal(actual, function(theirs, n))
        np.testing.assert_array_equal(ours, theirs)


@kernel
def fields(w: uint32, k: UInt(2), out: uint32[8], x: float32, q: Fixed(8, 4)) -> Int(12):
    out[0], out[1], out[2] = w[4:12], w[-1] + w[0], w[8 * index(k) : 8 * (index(k) + 1)]
    swapped: uint32 = 0
    for i in range(4):
        swapped[8 * i : 8 * i + 8] = w[24 - 8 * i : 32 - 8 * i]
    out[3], out[4] = swapped, w
    out[4][:4] += 1
    out[4][16:][k] = True
    out[5], out[6] = x.view(uint32)[23:31], q[4:]
    out[7] = (x.view(uint32) ^ (1 << 31)).view(float32) == -x
    return w[20:].view(Int(12))


def test_bits():
    out = np.zeros(8, np.uint32)
    assert fields(0xF234567F, 2, out, 2.0, -1.5) == 0xF23 - 0x1000
    assert out.tolist() == [0x67, 2, 0x34, 0x7F5634F2, 0xF2345670, 128, 14, 1]


def test_a_position_or_a_step_is_checked_at_run_time():
    @kernel
    def checked(w: uint8, k: int32, step: int32) -> int32:
        for _ in range(0, 4, step):
            w[k : k + 2] = 3
        return w

    assert checked(0, 6, 1) == 192
    for k, step, message in [(7, 1, "outside"), (-1, 1, "outside"), (0, 0, "must not be zero")]:
        with pytest.raises(polyir.ExecutionError, match=message):
            checked(0, k, step)


@kernel
def accumulate(source: uint8[3], target: uint8[3]):
    for i in range(3):
        target[i] += source[2 - i] + source[target[i] & 1]


@kernel
def plane(rows: uint8[2, 3]) -> uint8[3]:
    accumulate(rows[0], rows[1])
    return rows[1]


@kernel
def cube(a: uint8[2, 2, 3], k: UInt(1)) -> tuple[uint8[2, 3], int32]:
    out: uint8[2, 3]
    for i in range(2):
        out[i] = plane(a[i])
        row = a[i, 0]
        accumulate(row, a[k][0])
    return out, len(a[0])


@pytest.mark.parametrize("engine", ["interpreter", "native"])
def test_rows_are_views_as_in_numpy(engine):
    need("g++")
    for k in range(2):
        ours = np.arange(30, 42, dtype=np.uint8).reshape(2, 2, 3)
        theirs, expected = ours.tolist(), []
        for i in range(2):
            accumulate.__wrapped__(*theirs[i])
            expected.append([x % 256 for x in theirs[i][1]])
            accumulate.__wrapped__(theirs[i][0], theirs[k][0])
        other = ours.copy()
        assert cube(other, k)[0].tolist() == expected
        out, size = polyir.run(cube.module, "cube", ours, k, engine=engine)
        assert (out.view(np.uint8).tolist(), size) == (expected, 2)
        np.testing.assert_array_equal(ours, np.array(theirs) % 256)


@pytest.mark.parametrize(
    ("type_", "values"),
    [(Int(1), [0, -1]), (UInt(1), [0, 1]), (UInt(12), [4095, 1]), (UInt(70), [2**69, 1])]
    + [(UFixed(8, 4), [15.5, 0.25]), (Fixed(70, 2), [-1.25, 3]), (bool, [True, False])],
)
def test_a_returned_array_has_its_sign_and_fraction(type_, values):
    array = (UInt(1) if type_ is bool else type_)[2]

    @kernel
    def same(a: array) -> array:
        return a

    assert same(np.array(values, object if values[0] == 2**69 else None)).tolist() == values


ROUNDINGS = {
    "AP_TRN": math.floor,
    "AP_TRN_ZERO": math.trunc,
    "AP_RND": lambda x: math.floor(x + Fraction(1, 2)),
    "AP_RND_MIN_INF": lambda x: math.ceil(x - Fraction(1, 2)),
    "AP_RND_INF": lambda x: math.floor(abs(x) + Fraction(1, 2)) * (1 if x > 0 else -1),
    "AP_RND_ZERO": lambda x: math.ceil(abs(x) - Fraction(1, 2)) * (1 if x > 0 else -1),
    "AP_RND_CONV": round,
}
OVERFLOWS = {
    "AP_WRAP": lambda n, low, high: (n - low) % (high - low + 1) + low,
    "AP_SAT": lambda n, low, high: min(max(n, low), high),
    "AP_SAT_SYM": lambda n, low, high: min(max(n, low and -high), high),
    "AP_SAT_ZERO": lambda n, low, high: n if low <= n <= high else 0,
}


def converter(type_, size=512):
    @kernel
    def convert(a: Fixed(9, 4)[size], out: type_[3, size]):
        for i in range(size):
            out[0, i], out[1, i], out[2, i] = a[i], float32(a[i]), i - 256

    return convert


@pytest.mark.parametrize(("rounding", "overflow"), list(itertools.product(ROUNDINGS, OVERFLOWS)))
def test_modes(rounding, overflow):
    numbers, out = np.arange(-256, 256) / 16, np.zeros((3, 512))
    for make, limits in ((Fixed, (-16, 15)), (UFixed, (0, 31))):
        type_ = make(5, 1, rounding=rounding, overflow=overflow)
        converter(type_)(numbers, out)
        for row, given in zip(out, (numbers, numbers, numbers * 16), strict=True):
            steps = [ROUNDINGS[rounding](Fraction(x) * 2) for x in given]
            expected = [OVERFLOWS[overflow](n, *limits) / 2 for n in steps]
            assert row.tolist() == [type_(x) for x in given] == expected


Saturating = Fixed(8, 4, rounding="AP_RND", overflow="AP_SAT")


@kernel
def shifts(x: Fixed(8, 4), n: int32, out: Fixed(8, 4)[2]) -> Saturating:
    out[0], out[1] = x >> n, x << n
    total: Saturating = 0
    for _ in range(3):
        if n > 0:
            total += x
    return total


def test_shifts_by_a_variable_and_a_saturating_sum():
    out = np.zeros(2)
    assert (shifts(-3.25, 1, out), out.tolist()) == (-8, [-1.625, -6.5])
    assert (shifts(3.25, 256, out), out.tolist()) == (7.9375, [0, 0])
    assert Saturating(math.inf) == 7.9375


def test_a_wrap_before_a_saturation_warns():
    with pytest.warns(KernelWarning, match="may wrap"):

        @kernel
        def doubled(x: Saturating) -> Saturating:
            return x << 1


@kernel
def deal(source: Stream[uint8], lanes: Stream[UFixed(9, 1)][2]):
    for i in range(4):
        lanes[i % 2].put(UFixed(9, 1)(source.get()) >> 1)


@kernel
def add_two(lane: Stream[UFixed(9, 1)], sink: Stream[UFixed(9, 1)]):
    sink.put(lane.get() + lane.get())


@kernel
def halves(source: Stream[uint8], sinks: Stream[UFixed(9, 1)][2]):
    lanes: Stream[UFixed(9, 1), 4][2]
    deal(source, lanes)
    for k in range(2):
        add_two(lanes[k], sinks[k])


@kernel
def until_zero(source: Stream[int8], sink: Stream[float32]):
    for _ in range(6):
        if not source.get():
            break
        sink.put(source.get())


def test_streams_are_fed_from_sequences():
    sinks = [[], [7]]
    halves(np.array([255, 1, 254, 2]), sinks)
    assert sinks == [[254.5], [7, 1.5]]
    text = emit(halves)
    for part in ("hls::stream<uint8_t> &source", "ap_ufixed<9, 8>", "depth=4", "HLS dataflow"):
        assert part in text


@pytest.mark.parametrize("engine", ["interpreter", "native"])
def test_run_takes_streams(engine):
    need("g++")
    polyir.run(until_zero.module, "until_zero", (1, -5, 1, 6, 0), sink := [], engine=engine)
    assert sink == [-5, 6]
    polyir.run(halves.module, "halves", range(4), sinks := [[], []], engine=engine)
    assert sinks == [[2], [4]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 2, 3], [[], []]), "more items"),
        ((5, [[], []]), "'source' of halves.*expected a sequence"),
        (([256] * 4, [[], []]), "out of range"),
        (([1] * 4, [[]]), "expected 2 sequences"),
        (([1] * 4, [(), ()]), "a list to append to"),
        (([1] * 4, [[]] * 2), "a list of its own"),
    ],
)
def test_bad_streams(arguments, message):
    with pytest.raises(polyir.ExecutionError, match=message):
        halves(*arguments)


def test_the_cpp_gives_the_same_bits(tmp_path):
    modes = zip(ROUNDINGS, itertools.cycle(OVERFLOWS))
    converters = [converter(Fixed(5, 1, rounding=r, overflow=o), 4) for r, o in modes]
    kernels = [*map(kernel, FLOWS), fields, cube, shifts, halves, until_zero, *converters]
    assert_all_pass(tmp_path, kernels, ["-isystem", HEADERS] if HEADERS else SANITISED)


def test_mlir_opt_accepts_them():
    for each in [*map(kernel, FLOWS), fields, cube, shifts]:
        mlir_opt(str(each.module))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("$while True: n += 1", "never ends"),
        ("$while n: pass\n    else: pass", "no 'else'"),
        ("for i in $range(0, 4, 0): break", "must not be zero"),
        ("while n: x = 1\n    n = $x", "in the loop on line 4"),
        ("n = $n[32]", "only the bits 0 to 31"),
        ("n = $n[8:40]", "only the bits 0 to 31"),
        ("n = $n[12:4]", "runs upward"),
        ("n = n[$0:n]", "constant length"),
        ("n = n[$s.get() : s.get() + 1]", "constant length"),
        ("n = n[$0:4:2]", "no step"),
        ("n = $n[0.5]", "is an integer"),
        ("n = $a[0, 0][3]", "view.uint32"),
        ("n = $n.view(int8)", "32 bits for one of 8"),
        ("n = $n.view(3)", "takes a type"),
        ("x = 5; n = $x[0]", "no width"),
        ("x = n; $x[0] = 1", "declare the type"),
        ("x: int8; $x[0] = 1", "has no value yet"),
        ("$a[0] = 1", "takes 2 subscripts"),
        ("$a[0] = [1, 2]", "the shape"),
        ("n = $a[0:1]", "not an array"),
        ("n = $s + 1", "not a stream"),
        ("$s.put()", "one argument"),
        ("$s.read()", "get.. and put"),
        ("$n.put(1)", "needs a stream"),
        ("t: Stream[int8][2]; $t.get()", "needs one stream"),
        ("t: Stream[int8][2]; $t[0] = 1", "call its put"),
        ("$t: Stream[int8] = 0", "starts empty"),
        ("t: $Stream[int8, 0]", "depth"),
        ("t: $Stream[int8[2]]", "a type of number"),
        ("$t: int8[()] = s", "expected an array"),
        ("x: $Fixed(8, 4, overflow='clip') = 0", "AP_SAT"),
        ("n = $n >> Fixed(8, 4)(n)", "does not apply"),
    ],
)
def test_misuse_is_placed(body, message, tmp_path):
    marked = "from polyir.hls import *\n@kernel\n"
    marked += f"def f(a: float32[2, 4], n: int32, s: Stream[int8]):\n    {body}\n"
    (path := tmp_path / "bad.py").write_text(marked.replace("$", ""))
    with pytest.raises(polyir.ParseError, match=message) as caught:
        runpy.run_path(str(path))
    before = marked.partition("$")[0].split("\n")
    assert (caught.value.line, caught.value.column) == (len(before), len(before[-1]) + 1)
