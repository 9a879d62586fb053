"""A kernel gives what NumPy gives, or warns at the line that loses bits."""

import math
import runpy
import warnings
from fractions import Fraction

import numpy as np
import pytest

import polyir
from polyir.frontend.errors import KernelWarning
from polyir.hls import Fixed, Schedule, UInt, emit, float32, int32, int64, kernel, uint8
from support.running import check_by_running

HEADER = """
import math
import numpy as np
from polyir.hls import *
K = [0x428A2F98D728AE22, 0xB5C0FBCFEC4D3B2F]
"""
LEAST = -(2**63)


@pytest.fixture
def define(tmp_path):
    """Return a function that gives a plain function, its kernel, and the lines that it warns of."""

    def define(signature, body):
        text = f"{HEADER}def f{signature}:\n" + "".join(f"    {x}\n" for x in body.split("\n"))
        (path := tmp_path / "f.py").write_text(text)
        plain = runpy.run_path(str(path))["f"]
        with warnings.catch_warnings(record=True, action="always") as caught:
            made = kernel(plain)
        assert all(w.category is KernelWarning and w.filename == str(path) for w in caught)
        return plain, made, {text.split("\n")[w.lineno - 1].strip() for w in caught}

    return define


LOOP = "for i in range(3):\n    "
AGREE = [
    (
        "(c: bool, a: float64) -> float64",
        "if c:\n    y: int32 = 1\n    return y\ny = a\nreturn y",
        (False, 2.5),
    ),
    (
        "(c: bool, a: float64) -> float64",
        "if c:\n    y: int32 = 1\nelse:\n    y = a\nreturn y",
        (False, 2.5),
    ),
    (
        "(n: int8) -> int32",
        "t = 0\nfor n in range(300, 302):\n    n += 0\n    t = n\nreturn t",
        (1,),
    ),
    ("(n: int8) -> int32", f"x: int8 = 0\n{LOOP}x: int32 = 300\nreturn x", (1,)),
    ("(i: index) -> int64", "return K[i] >> 56", (1,)),
    ("(i: index) -> float64", "return K[i] / 2", (1,)),
    ("(c: bool) -> float64", "return (K[1] if c else 0) / 2", (True,)),
    ("(a: float32) -> float64", f"m = 1e300\n{LOOP}if a < 0: m = a\nreturn m", (np.float32(1),)),
    ("(a: float32) -> float64", "return a if a < 0 else 1e-300", (np.float32(1),)),
    ("(a: float32, b: float32) -> float32", "return a // b", (np.float32(-1), np.float32(0))),
    ("(a: float16, b: float16) -> float16", "return a // b", (np.float16(700), np.float16(0.3))),
    ("(u: uint64, i: index) -> int64", "return min(u, i - 2)", (np.uint64(5), 0)),
    ("(u: uint64, i: index) -> int64", "return u if i else i - 2", (np.uint64(5), 0)),
    ("(u: uint64) -> bool", "return int(u) > 0", (np.uint64(2**63),)),
    ("(a: int8) -> int32", "return round(a) * 100", (np.int8(100),)),
    (
        "(s: int64) -> int64",
        f"t = s\n{LOOP}t = (s + i) * 6364136223846793005\nreturn t",
        (np.int64(7),),
    ),
    ("(s: int64) -> int64", f"t = s\n{LOOP}t = (s + i) * 4 // 2\nreturn t", (np.int64(2**62),)),
    ("(s: int64) -> int64", f"t = s\n{LOOP}t = (s - i) % 7\nreturn t", (np.int64(LEAST),)),
    (
        "(s: int32, x: float32) -> float64",
        f"t = 0.0\n{LOOP}t = (s + i) * x\nreturn t",
        (np.int32(2**24 + 1), np.float32(1)),
    ),
    ("(a: int32, b: int32) -> int32", "return a % b", (np.int32(-(2**31)), np.int32(-1))),
    ("(a: int64, b: int64) -> int64", "return a // b", (np.int64(LEAST), np.int64(-1))),
    ("(s: int64) -> int64", f"t = 0\n{LOOP}if i != s: t += 1\nreturn t", (np.int64(LEAST),)),
    ("(s: int64) -> int64", f"t = 0\n{LOOP}if s + i < 0: t += 1\nreturn t", (np.int64(~LEAST),)),
    ("(s: int64) -> int64", f"t = s\n{LOOP}t = min(s, i) - 1\nreturn t", (np.int64(LEAST),)),
    ("(a: int8) -> int8", "return a // -1", (np.int8(-128),)),
    ("(a: float64) -> bool", "return int(a) > int(-a)", (np.float64(6e18),)),
    ("(a: int64, x: float64) -> bool", "return int(a) > float(x)", (np.int64(2**53 + 1), 2.0**53)),
    ("(a: int64, x: float64) -> bool", "return math.fabs(x) > int(a)", (np.int64(~LEAST), 2.0**63)),
    ("(a: int64) -> bool", "return int(a) == 2.0**53", (np.int64(2**53 + 1),)),
    ("(x: float64) -> bool", "return float(x) < 2**53 + 1", (np.float64(2**53),)),
    ("(a: int64, x: float64) -> bool", "return a > x", (np.int64(2**53 + 1), np.float64(2**53))),
    ("(i: index, x: float32) -> bool", "return i > x", (2**24 + 1, np.float32(2**24))),
    ("(i: index, x: float32) -> bool", "return i > math.fabs(x)", (2**24 + 1, np.float32(2**24))),
    ("(x: float32) -> bool", "return math.fabs(x) > 0.1", (np.float32(0.1),)),
    (
        "(s: int32, x: float32) -> int32",
        f"t = 0\n{LOOP}if s + i > x: t += 1\nreturn t",
        (np.int32(2**24), np.float32(2**24)),
    ),
]


@pytest.mark.parametrize(("signature", "body", "arguments"), AGREE)
def test_it_gives_what_numpy_gives(define, signature, body, arguments):
    plain, made, warned = define(signature, body)
    with np.errstate(all="ignore"):
        expected = np.asarray(plain(*arguments)).item()
    assert (made(*arguments), warned) == (expected, set())


@pytest.mark.parametrize(
    ("signature", "body"),
    [
        ("(a: int8) -> int32", "t: int32 = 0\n$t += a * a\nreturn t"),
        ("(a: int32) -> int64", "$x = a * a\nreturn x + 1"),
        ("(a: int16) -> int32", f"t = 0\n{LOOP}$t += a\nreturn t"),
        ("(a: int16, c: bool) -> int32", "x = 0\nif c:\n    $x = a + a\nreturn x"),
        ("(a: uint8) -> uint8", "$return (a + a) // 2"),
        ("(a: int32) -> int32", "$return a * a >> 16"),
        ("(a: uint8) -> bool", "$return a - 1 < 0"),
        ("(a: int16) -> float32", "$return a * a"),
        ("(a: int8) -> int32", f"t: int32 = 0\n{LOOP}$t += a * i\nreturn t"),
        ("(a: UInt(4)) -> uint8", "$return a << 2"),
        ("(a: int64) -> int64", "$return int(a) * int(a) >> 64"),
        (
            "(a: uint8) -> int32",
            "h = 0\nfor i in range(20):\n    $h = h * 31 + int(a)\nreturn h % 97",
        ),
        ("(a: Fixed(8, 4)) -> Fixed(16, 4)", "$return a << 2"),
        ("(a: Fixed(8, 4)) -> Fixed(16, 8)", "$return a / 3"),
        ("(a: float32) -> float64", "$return math.sqrt(a)"),
        ("(a: float32) -> float64", "$return max(a, 0.1)"),
        ("(a: int8, x: float32) -> float32", "$return (x if x else 3) * a"),
        ("(a: int8) -> int8", "$return (a > 0) + (a > 1)"),
        ("(a: float64) -> bool", "$return int(a) * int(a) > 0"),
        ("(a: float32) -> float64", "$return round(a) * 4096 / 3"),
        ("(a: float64) -> int64", "$return (math.floor(a) << 30) % 7"),
        ("(a: float32) -> bool", "$r = math.sqrt(a)\nreturn r < 2"),
        ("(a: float32, b: float64) -> bool", "$return math.sin(a) == b"),
        ("(a: float32) -> bool", "$return math.exp(a) > 0"),
        ("(a: float32) -> bool", "$return math.sqrt(a) - 2 < 0"),
        ("(a: float32) -> float32", "$e = math.exp(a)\nreturn math.log(1 + e)"),
        ("(a: float32) -> float32", "$e = math.exp(a)\nreturn e / (1 + e)"),
        ("(a: float32) -> float32", "$return math.cosh(a) - math.sinh(a)"),
        ("(a: float32) -> float32", "$return math.sqrt(math.pow(a, 2))"),
        ("(a: float32) -> float32", "$return math.sin(a) * 1e-50 * 1e30"),
        ("(a: float32) -> float64", "m = max(a, 1.0)\n$return m / 3"),
        ("(a: float32, b: int8) -> float64", "m = a if b else 1\n$return m / b"),
        ("(a: float32) -> float64", "$return np.sqrt(max(a, 2.0))"),
        ("(a: float32) -> float64", f"t = 1.0\n{LOOP}if a > i: t = a\n    $t = t / 3\nreturn t"),
        ("(a: float32, i: index) -> bool", "m = max(a, 2.0**24)\n$return i > m"),
        ("(a: float64, n: int64) -> bool", "m = max(a, 2.0**53)\n$return int(n) > m"),
    ],
)
def test_it_warns_at_the_line(define, signature, body):
    marked = {line.strip()[1:] for line in body.split("\n") if "$" in line}
    assert define(signature, body.replace("$", ""))[2] == marked


@pytest.mark.parametrize(
    ("signature", "body"),
    [
        ("(a: int8) -> int8", "return a * a + a"),
        ("(a: int8) -> int32", "return int32(a) * a + int8(a * a)"),
        ("(a: uint8) -> int32", "return ((a * a) & 15) + (a >> 1)"),
        ("(a: int32) -> int32", f"t = 0\n{LOOP}t += a * a + i\nreturn max(t, 0)"),
        ("(a: int32[9], n: int32) -> int32", f"t = 0\n{LOOP}t += a[a[i] + i] + a[n * i]\nreturn t"),
        ("(a: int32) -> int32", "return (a + a) // 2"),
        ("(n: index) -> float32", "t = 0\nfor i in range(n):\n    t += i\nreturn t / n"),
        ("(a: uint8) -> int32", f"h = 0\n{LOOP}h = (h * 31 + int(a)) % 97\nreturn h"),
        ("(a: int8, x: float32) -> float32", f"t = 0\n{LOOP}t = t + a + x\nreturn t"),
        ("(a: float32) -> float32", "return max(math.sqrt(a), 0.1)"),
        ("(a: Fixed(8, 4)) -> Fixed(8, 4)", "return (a << 1) + a / 3"),
        ("(a: float32[9], x: float32) -> float32", "return a[int(x) * 3 + round(x) + 1]"),
        ("(a: float32) -> int32", "return (int(a) + 1) // 2 + int(a) * 5"),
        ("(a: float32) -> int32", "return int(min(max(a, 0), 255) * 0.5) * 77 >> 8"),
        ("(a: uint8, b: float16) -> int32", "return round(a / 3) * int(b) // 7"),
        ("(a: float32) -> float32", "return 1 / (1 + math.exp(-a))"),
        ("(a: float32, s: float32) -> float32", "return math.exp(a) / s * 0.5"),
        ("(a: float32) -> float32", "return 0.5 * a * (1 + math.tanh(a)) + math.log(a) * 2 / 3"),
        ("(a: float32, b: float32) -> bool", "return math.sqrt(a) < b or np.sqrt(a) < 2"),
        ("(a: float32) -> bool", "return math.sqrt(a) > 0 and float32(math.sqrt(a)) < 2"),
        ("(a: float32) -> bool", "return max(a, 0.1) > 0.1 or math.sin(a) < 0"),
        ("(a: float32) -> float64", f"t = 0\n{LOOP}t = max(t, a)\nreturn t / 3"),
        ("(a: float32) -> float64", "return max(a, 0.0) * 0.1 + max(a, 1.0) / 4"),
        ("(a: float32, n: index) -> float64", f"t = 0.0\n{LOOP}t += a\nreturn t / n"),
        ("(a: float32) -> float32", f"t = 1.0\n{LOOP}t = t / 3\n    if a > i: t = a\nreturn t"),
        ("(a: float32, n: index) -> bool", f"t = 0.0\n{LOOP}t = max(t, a)\nreturn t > n"),
    ],
)
def test_it_is_silent_where_no_bit_that_matters_is_lost(define, signature, body):
    assert define(signature, body)[2] == set()


def test_conditions_on_an_int64_stay_affine(define):
    body = "for i in range(n):\n    if i < n - 1 and i != m:\n        a[i] = 0"
    text = str(define("(a: int8[9], n: int64, m: int64)", body)[1].module)
    assert "affine.if" in text
    assert "scf." not in text


def test_a_first_value_computes_as_it_does_in_python(define):
    body = f"previous = 0\n{LOOP}o[i] = previous - 1\n    previous = a[i]"
    made = define("(a: uint8[3], o: int32[3])", body)[1]
    made(np.array([3, 1, 2], np.uint8), out := np.zeros(3, np.int32))
    assert out.tolist() == [-1, 2, 0]


def test_fixed_point_rounds_exactly():
    @kernel
    def rounded(a: Fixed(32, 16), b: Fixed(32, 16)) -> tuple[int64, int64, int64, int64]:
        x = a * abs(a) + b * abs(b)
        return math.floor(x), math.ceil(x), math.trunc(x), round(x)

    tiny = 2.0**-16
    for a, b in [(16384, tiny), (-16384, tiny), (16384, -tiny), (1.5, 0.5), (-1.5, -0.5), (2, -1)]:
        x = Fraction(a) * abs(Fraction(a)) + Fraction(b) * abs(Fraction(b))
        assert rounded(a, b) == (math.floor(x), math.ceil(x), math.trunc(x), round(x))


def test_single_bits_can_be_packed():
    @kernel
    def pack(a: UInt(1)[3]) -> uint8:
        return a[0] | (a[1] << 1) | (a[2] << 2)

    assert pack(np.ones(3, np.uint8)) == 7


def test_constants_convert_when_the_kernel_is_defined():
    sample, gain = Fixed(18, 15), np.linspace(0, 0.75, 4)

    @kernel
    def window(x: sample[4], y: sample[4]):
        for i in range(4):
            bias: sample = -gain[i]
            y[i] = x[i] * sample(gain[i]) + bias + sample(float32(0.5))

    assert "f64" not in str(window.module)
    assert "f32" not in str(window.module)
    window(np.full(4, 2.0), out := np.zeros(4))
    assert out.tolist() == (gain + 0.5).tolist()


def test_an_array_in_a_loop_is_new_in_each_iteration():
    @kernel
    def pairs(x: float32[4, 4, 2], y: float32[4, 4]):
        for i in range(4):
            for j in range(4):
                t = np.empty(2, np.float32)
                for k in range(2):
                    t[k] = x[i, j, k] * 2.0
                y[i, j] = t[0] * t[1]

    assert all(loop.parallel for loop in polyir.analyze(pairs.module)[0].loops)
    tiled = Schedule(pairs).tile(["i", "j"], [2, 2]).partition("t", "complete")
    assert check_by_running(pairs.module, tiled.module).verdict == "same"
    assert "variable=t type=complete" in emit(tiled)


@pytest.mark.parametrize(
    ("second", "result"),
    [
        ("none,cyclic:4", "cyclic:2,cyclic:4"),
        ("cyclic:4", "cyclic:2,cyclic:4"),
        ("block:4,none", "block:4,none"),
        ("none", "none,none"),
    ],
)
def test_partitions_of_different_axes_add_up(second, result):
    @kernel
    def clear(a: int32[8, 8]):
        a[0, 0] = 0

    schedule = Schedule(clear).partition("a", "cyclic:2,none").partition("a", second)
    assert f'hls.partition = "{result}"' in str(schedule.module)
