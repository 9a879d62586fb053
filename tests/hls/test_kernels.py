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

import numpy as np
import pytest

import polyir
from polyir.frontend.types import Fixed, UFixed, float32, int8, int32
from polyir.hls import Schedule, ScheduleError, emit
from polyir.hls.kernels import kernel
from support.outside import mlir_opt
from support.running import ROOT

pytestmark = pytest.mark.filterwarnings("ignore::polyir.frontend.errors.KernelWarning")

TAPS = [0.1, 0.7, 0.2]
FOLDER = ROOT / "tests" / "cases" / "kernel"
PROGRAMS = ["convolution", "bounds", "branches", "integers", "floats", "variables", "calls"]


def case(name, function=None):
    """Return a kernel of a case: by default, the one of the same name."""
    return runpy.run_path(str(FOLDER / f"{name}.py"))[function or name]


def sample(type_, random):
    if not hasattr(type_, "shape"):
        return int(random.integers(0, 6))
    dtype = np.dtype(repr(type_.element))
    if dtype.kind == "f":
        return random.normal(0, 4, type_.shape).astype(dtype)
    return random.integers(-12, 12, type_.shape).astype(dtype)


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize("name", PROGRAMS)
def test_agrees_with_python(name):
    made, random = case(name), np.random.default_rng(0)
    function = made.__wrapped__
    types = [type_ for key, type_ in function.__annotations__.items() if key != "return"]
    for _ in range(10):
        ours = [sample(type_, random) for type_ in types]
        theirs = [each.copy() if isinstance(each, np.ndarray) else each for each in ours]
        assert made(*ours) == function(*theirs)
        for actual, expected in zip(ours, theirs, strict=True):
            np.testing.assert_array_equal(actual, expected)


def test_mlir_opt_accepts_them():
    printed = mlir_opt("\n// -----\n".join(str(case(each).module) for each in PROGRAMS))
    assert printed.count("func.func") == len(PROGRAMS) + 2


CASES = sorted(FOLDER.glob("*.py"))


@pytest.mark.parametrize(
    "path", [each for each in CASES if "refused" not in each.stem], ids=lambda path: path.stem
)
def test_built_ir_is_what_its_text_reads_as(path):
    name = path.read_text().partition("\n")[0].split()[-1]
    built = case(path.stem, name).module
    read = pickle.loads(pickle.dumps(built))
    assert (str(read), repr(read)) == (str(built), f"<polyir.Module from <kernel {name}>>")
    assert polyir.equivalent(built, read, strict=True)
    assert emit(built, top=name) == emit(read, top=name)
    assert polyir.optimize(built, "all").rewrites == polyir.optimize(read, "all").rewrites
    assert str(built) == str(read)


def test_a_kernel_can_be_pickled():
    made = kernel(skewed)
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
    text = str(case("convolution").module)
    assert text.count("affine.if") == 1
    assert not re.search(r"scf\.|memref\.load|floordiv| mod |f64", text)
    assert "%image: memref<6x6xf32> {llvm.noalias}" in text
    text = str(case("bounds").module)
    names = re.findall(r'loop_name = "(\w+)"', text)
    assert sorted(names) == ["i", "i_1", "i_2", "i_3", "i_4", "j", "k", "t"]
    assert text.count("scf.for") == 3
    assert not re.search("floordiv|ceildiv| mod ", text)


def test_a_disjunction_is_affine():
    border = case("disjunction")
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
    wrap = case("odd_widths")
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
        case("calls", "add")(*make(np.zeros(24, np.int32)))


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
