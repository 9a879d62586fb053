"""Kernels against the same functions run as plain Python on NumPy's values."""

from __future__ import annotations

import inspect
import itertools
import math
import os
import pickle
import re
import runpy
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import polyir
from polyir.frontend.types import (
    Fixed,
    Int,
    UFixed,
    UInt,
    float16,
    float32,
    float64,
    index,
    int8,
    int16,
    int32,
    uint8,
    uint32,
)
from polyir.hls import Schedule, ScheduleError, emit
from polyir.hls.kernels import kernel
from support.outside import mlir_opt

pytestmark = pytest.mark.filterwarnings("ignore::polyir.frontend.errors.KernelWarning")

TAPS = [0.1, 0.7, 0.2]
GRID = np.array([[1, -2, 3], [4, 5, -6]], np.int16)
N = 6


def convolution(image: float32[N, N], out: float32[N, N]):
    for i in range(N):
        for j in range(image.shape[1]):
            total = 0
            for p in range(3):
                for q in range(len(TAPS)):
                    y, x = i + p - 1, j + q - 1
                    if 0 <= y < N and not (x < 0 or x >= N):
                        total += image[y][x] * TAPS[q]
            out[i, j] = total


def bounds(a: int32[12], n: index, m: int32):
    for t in range(0, 12, 5):
        for i in range(max(t, 1), min(t + 5, 12, n + 8)):
            a[i] += a[i - 1]
        for i in range(min(t + 3, 11), max(t - 2, 0), -2):
            a[i] -= i
        for i in range(min(t, 3), max(t, 4)):
            a[i] ^= t
    for i in range(11, m - 1, -3):
        a[i] = a[i - 1 if i else 0] * 2
    for i in range(4):
        for j in range(a[i] % 5, -1, -1):
            for k in range(j, 6):
                a[k + 4] += j - a[-1]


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


def integers(a: int8[12], u: uint8[12], w: uint32[12], out: int32[12, 14]):
    for i in range(12):
        d = a[11 - i] | 1
        out[i, 0], out[i, 1] = a[i] // d, a[i] % d
        out[i, 2] = a[i] * a[i] * 9 + a[i] % -3 + a[i] % 5
        out[i, 3] = u[i] + a[i]
        out[i, 4] = (u[i] - 200) // 3 % 50
        out[i, 5] = np.int32(max(u[i], 100)) // 2 + int(min(a[i], d, 3)) + abs(a[i])
        out[i, 6] = (u[i] > a[i]) + 2 * (u[i] < 300) + 4 * (w[i] >= -1)
        out[i, 7] = (a[i] >> 2) ^ (u[i] << (u[i] % 11)) ^ (a[i] >> 9)
        out[i, 8] = ~u[i] + GRID[i % 2, i % 3] ** 2
        out[i, 9] = w[i] * 2654435761 >> 20
        out[i, 10] = a[i] / 4 * 3
        out[i, 11] = int16(a[i]) * 100
        out[i, 12] = (i * i - 20) // 7 + (i * i - 20) % 7
        out[i, 13] = GRID[1][u[i] % 3]


def floats(x: float64[12], y: float32[12], h: float16[12], out: float64[12, 8]):
    for i in range(12):
        out[i, 0], out[i, 1] = x[i] // 0.1, x[i] % -0.7
        out[i, 2] = y[i] * 0.1 + i
        out[i, 3] = math.sqrt(abs(x[i])) + math.exp(-(x[i] ** 2)) + math.atan2(x[i], math.pi)
        out[i, 4] = math.floor(x[i]) + math.ceil(y[i]) * round(x[i]) + int(y[i])
        out[i, 5] = max(y[i], 0.5) * min(x[i], x[0])
        out[i, 6] = h[i] * 0.3 + y[i]
        out[i, 7] = y[i] * np.int32(3) + float32(x[i]) if y[i] > -math.inf else x[i]


def locals_(a: float32[12], n: index) -> tuple[float32, index]:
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


@kernel
def clamp(x: int32, high: int32 = 5) -> int32:
    if x > high:
        return high
    return max(x, -high)


@kernel
def add(source: int32[12], target: int32[12]):
    for i in range(12):
        target[i] += clamp(source[i]) + clamp(high=2, x=i)


def calls(a: int32[12], b: int32[12]):
    add(a, b)
    add(b, a)


PROGRAMS = [convolution, bounds, branches, integers, floats, locals_, calls]


def sample(type_, random):
    if not hasattr(type_, "shape"):
        return int(random.integers(0, 6))
    dtype = np.dtype(repr(type_.element))
    if dtype.kind == "f":
        return random.normal(0, 4, type_.shape).astype(dtype)
    return random.integers(-12, 12, type_.shape).astype(dtype)


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize("function", PROGRAMS)
def test_agrees_with_python(function):
    made, random = kernel(function), np.random.default_rng(0)
    types = [eval(text) for name, text in function.__annotations__.items() if name != "return"]
    for _ in range(10):
        ours = [sample(type_, random) for type_ in types]
        theirs = [each.copy() if isinstance(each, np.ndarray) else each for each in ours]
        assert made(*ours) == function(*theirs)
        for actual, expected in zip(ours, theirs, strict=True):
            np.testing.assert_array_equal(actual, expected)


def test_mlir_opt_accepts_them():
    printed = mlir_opt("\n// -----\n".join(str(kernel(each).module) for each in PROGRAMS))
    assert printed.count("func.func") == len(PROGRAMS) + 2


CASES = sorted((Path(__file__).parents[1] / "cases" / "kernel").glob("*.py"))


@pytest.mark.parametrize(
    "case", [each for each in CASES if "refused" not in each.stem], ids=lambda case: case.stem
)
def test_built_ir_is_what_its_text_reads_as(case):
    name = case.read_text().partition("\n")[0].split()[-1]
    built = runpy.run_path(str(case))[name].module
    read = pickle.loads(pickle.dumps(built))
    assert (str(read), repr(read)) == (str(built), f"<polyir.Module from <kernel {name}>>")
    assert polyir.equivalent(built, read, strict=True)
    assert emit(built, top=name) == emit(read, top=name)
    assert polyir.optimize(built, "all").rewrites == polyir.optimize(read, "all").rewrites
    assert str(built) == str(read)


def test_a_kernel_can_be_pickled():
    made = kernel(calls)
    assert str(pickle.loads(pickle.dumps(made)).module) == str(made.module)


def skewed(a: int32[8, 8]):
    for i in range(1, 8):
        for j in range(7):
            above = a[i - 1, j + 1]
            if i > 0:
                a[i, j] = above
    for row in range(8):
        for k in range(a[row, 0]):
            a[row, 1] += k


def line_with(text):
    lines, first = inspect.getsourcelines(skewed)
    return first + next(offset for offset, line in enumerate(lines) if text in line)


def test_a_refused_step_cites_the_python_line():
    schedule = Schedule(kernel(skewed))
    with pytest.raises(ScheduleError, match=f"the scf.for on line {line_with('for k')} is not"):
        schedule.unroll("k", 2)
    lines = f"line {line_with('= above')} and line {line_with('above =')} of your source"
    with pytest.raises(ScheduleError, match=lines):
        schedule.interchange("i", "j")


def test_a_remark_cites_the_python_line():
    remark = polyir.optimize(kernel(skewed).module, explain=True).remarks[0]
    assert (remark.filename, remark.line) == (__file__, line_with("if i > 0"))


def test_nesting_has_the_limit_that_text_has(tmp_path):
    def ladder(rungs):
        text = f"{HEADER}@kernel\ndef f(a: int32[1]):\n    if a[0] < 0: pass\n"
        text += "".join(f"    elif a[0] == {k}: a[0] = {2 * k}\n" for k in range(rungs))
        (path := tmp_path / f"ladder{rungs}.py").write_text(text)
        return runpy.run_path(str(path))["f"]

    assert str(polyir.parse(str(ladder(190).module))).count("scf.if") == 191
    with pytest.raises(polyir.ParseError, match="nesting is beyond the limit"):
        ladder(210)


def test_what_is_affine_stays_affine():
    text = str(kernel(convolution).module)
    assert text.count("affine.if") == 1
    assert not re.search(r"scf\.|memref\.load|floordiv| mod |f64", text)
    assert "%image: memref<6x6xf32> {llvm.noalias}" in text
    text = str(kernel(bounds).module)
    names = re.findall(r'loop_name = "(\w+)"', text)
    assert sorted(names) == ["i", "i_1", "i_2", "i_3", "i_4", "j", "k", "t"]
    assert text.count("scf.for") == 3
    assert not re.search("floordiv|ceildiv| mod ", text)


def test_a_disjunction_is_affine():
    @kernel
    def border(a: uint8[4, 4], n: int32):
        for i in range(4):
            for j in range(4):
                if i == 0 or j == n - 1 or (i == j and i != 2):
                    a[i, j] = 200

    text = str(border.module)
    assert "scf.if" not in text
    assert 'itypes = "us"' in text
    assert "{unsigned}" in text
    border(a := np.zeros((4, 4), np.uint8), 4)
    assert (a // 200).tolist() == [[1, 1, 1, 1], [0, 1, 0, 1], [0, 0, 0, 1], [0, 0, 0, 1]]


def quantized(number, type_):
    bits = math.floor(number * 2**type_.fraction) % 2**type_.width
    bits -= 2**type_.width * (type_.signed and bits >= 2 ** (type_.width - 1))
    return Fraction(bits, 2**type_.fraction)


@pytest.mark.parametrize(
    ("left", "right", "result"),
    list(
        itertools.product(
            [Fixed(8, 4), UFixed(6, 6)], [Fixed(5, 1), UFixed(7, 3)], [Fixed(10, 5), UFixed(9, 2)]
        )
    ),
)
def test_fixed_point_is_exact_until_assigned(left, right, result):
    @kernel
    def compute(a: left[16], b: right[16], out: result[16, 9]):
        total: result = 0
        for i in range(16):
            x, y = a[i], b[i]
            total += x * y
            out[i, 0], out[i, 1], out[i, 2] = x * y - x, x - y, total
            out[i, 3] = x * 0.1 + TAPS[i % 3] * y - 3
            out[i, 4] = max(abs(x), -y) if x < y else int(x)
            out[i, 5] = float32(x) * 1.5
            if y != 0:
                out[i, 6], out[i, 7], out[i, 8] = x / y, x // y, x % y

    a, b = np.random.default_rng(1).normal(0, 6, (2, 16))
    untouched, out, total = a.copy(), np.zeros((16, 9)), 0
    compute(a, b, out)
    assert (a == untouched).all()
    scale = 2 ** max(left.fraction, right.fraction)
    for i in range(16):
        x, y = quantized(a[i], left), quantized(b[i], right)
        total = quantized(total + x * y, result)
        row = [x * y - x, x - y, total, x * Fraction(0.1) + Fraction(TAPS[i % 3]) * y - 3]
        row += [max(abs(x), -y) if x < y else int(x), x * 1.5]
        row += [Fraction(int(x / y * scale), scale), x // y, x % y] if y else [0, 0, 0]
        assert out[i].tolist() == [quantized(each, result) for each in row]
    if result.signed:
        mlir_opt(str(compute.module))


def test_odd_widths_wrap():
    @kernel
    def wrap(a: UInt(12)[2], x: Int(5), big: UInt(70)) -> tuple[Int(5), UInt(70), bool]:
        table: UInt(3)[2] = [7, 9]
        for i in range(2):
            a[i] += table[i]
        return x + 10, big * 2, x > 0

    a = np.array([4090, 3000])
    assert wrap(a, 9, 2**69 + 2**68) == (-13, 2**69, True)
    assert a.tolist() == [1, 3001]
    mlir_opt(str(wrap.module))


def test_kernels_of_one_name_stay_distinct():
    def scaler(factor, type_):
        @kernel
        def scale(x: type_) -> type_:
            y: type_ = x * factor
            return y

        return scale

    double, triple = scaler(2, int8), scaler(3, int32)

    @kernel
    def scale(x: int32) -> int32:
        return triple(double(x))

    assert scale(100) == -56 * 3
    assert scale.module is not scale.module


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda a: (a[:12], a[6:18]), "'source' and 'target' of add overlap"),
        (lambda a: (a[:11], a[12:]), "'source' of add, of type int32.12.: .* has the shape"),
        (lambda a: (a[:12], np.zeros(12)), "holds float64"),
        (lambda a: (a[:12], np.zeros(12, np.int8)), "holds int8"),
        (lambda a: (np.full(12, 2**31), a[:12]), "out of range"),
        (lambda a: ([0] * 12, a[:12]), "expected a NumPy array"),
    ],
)
def test_bad_arguments(make, message):
    with pytest.raises(polyir.ExecutionError, match=message):
        add(*make(np.zeros(24, np.int32)))


HEADER = "from polyir.hls.kernels import kernel\nfrom polyir.frontend.types import *\n"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("$del n", "cannot hold 'del'"),
        ("for x in $a: pass", "only over range"),
        ("é = 1; a[0] = $print(é)", "cannot call 'print'"),
        ("a[0] = 1 + $missing", "not defined"),
        ("a[0] = $a[4]", "outside a size of 4"),
        ("$a[0, 1] = 0", "takes 1 subscripts"),
        ("$a[1:2] = 0", "not an array"),
        ("a[0] = $a + 1", "not an array"),
        ("a[0] = $1 // 0", "by zero"),
        ("a[0] = $n or 2", "only booleans"),
        ("$f(a, n)", "cannot call itself"),
        ("if n: x = 1\n    a[0] = $x", "every path"),
        ("for i in range(4): pass\n    a[0] = $i", "in the loop on line 5"),
        ("x = 0\n    $for i in range(4): x += a[i]", "declare its type"),
        ("$return 1", "annotation"),
    ],
)
def test_errors_are_placed(body, message, tmp_path):
    marked = f"{HEADER}@kernel\ndef f(a: Fixed(8, 4)[4], n: int32):\n    {body}\n"
    (path := tmp_path / "bad.py").write_text(marked.replace("$", ""), encoding="utf-8")
    with pytest.raises(polyir.ParseError, match=message) as caught:
        runpy.run_path(str(path))
    before, error = marked.partition("$")[0].split("\n"), caught.value
    assert (error.filename, error.line, error.column) == (
        str(path),
        len(before),
        len(before[-1]) + 1,
    )


def test_a_function_without_source():
    with pytest.raises(polyir.ParseError, match="cannot read the source"):
        exec(HEADER + "@kernel\ndef f(): pass", {})


def test_in_a_notebook(tmp_path):
    pytest.importorskip("ipykernel")
    kernels = pytest.importorskip("jupyter_client.manager")
    manager = kernels.KernelManager(connection_file=str(tmp_path / "kernel.json"))
    manager.start_kernel(env={**os.environ, "IPYTHONDIR": str(tmp_path)})
    client = manager.client()
    cell = HEADER + "%pwd\n@kernel\ndef f(x: int8) -> int8:\n    return x * 3"
    try:
        client.start_channels()
        client.wait_for_ready(60)
        good = client.execute_interactive(cell, user_expressions={"y": "f(50)"}, timeout=60)
        bad = client.execute_interactive(cell + " + y", timeout=60, output_hook=lambda _: None)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    assert good["content"]["user_expressions"]["y"]["data"]["text/plain"] == "-106"
    assert ":6:20: error: 'y' is not defined" in bad["content"]["evalue"]
