"""`emit --target c` writes strict C99, which gives the interpreter's bits."""

import ctypes
import re
import subprocess

import numpy as np
import pytest

import kernels
import polyir
from polyir.cli.main import main
from polyir.dialects.func.ops import signature_of
from polyir.execute.engine import Engine
from polyir.execute.interpreter.arrays import Arguments, dtype_of
from polyir.execute.interpreter.memory import Memref, element_type
from polyir.execute.interpreter.packed import Packed, packed_dtype
from polyir.hls import emit
from polyir.ir.literals import to_bits
from polyir.ir.symbols import defined_functions, is_private, symbol_name
from polyir.testing.builder import Variety
from polyir.testing.generator import numbered_program
from support import upstream
from support.extremes import float_program, integer_programs
from support.outside import need

STRICT = ["-std=c99", "-pedantic", "-Wall", "-Werror"]
TRAPPING = ["-fsanitize=undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
long = pytest.mark.long


@pytest.fixture
def build(tmp_path):
    def compiled(code, *flags, compiler="gcc"):
        need(compiler)
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.so"
        command = [compiler, *STRICT, *flags, "-shared", "-fPIC", "-xc", "-", "-o", path, "-lm"]
        done = subprocess.run(command, input=code, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[:3000]
        return ctypes.CDLL(path)

    return compiled


def c_type(type_):
    """Returns None if ctypes cannot pass the scalar."""
    dtype = None if type_.key == "f16" else packed_dtype(type_)
    if dtype is None:
        return None
    return np.ctypeslib.as_ctypes_type(np.bool_ if type_.width == 1 else dtype)


def pointer(array):
    return ctypes.c_void_p(array.ctypes.data)


def made_up(type_, rng):
    dtype = dtype_of(element_type(type_))
    numbers = rng.integers(0, 6, type_.shape or ())
    numbers = numbers * 0.37 - 0.5 if dtype.kind == "f" else numbers
    return np.array(numbers, dtype) if type_.element else dtype.type(numbers).item()


def assert_holds(array, items, element, label):
    """What the interpreter leaves undefined may be anything, and a NaN may be any NaN."""
    if element.key == "bf16":
        wanted = [to_bits(each, element) for each in items if each == each]
        assert [
            bits for bits, each in zip(array.flat, items, strict=True) if each == each
        ] == wanted
        return
    numbers = array.ravel().view(packed_dtype(element))
    actual = Packed(-numbers if element.width == 1 else numbers, element)
    assert Packed.of(items, element).first_unlike(actual) is None, label


def has_plain_ports(signature):
    return all(
        (t.layout is None and t.shape is not None and min(t.shape, default=1) > 0)
        if t.element
        else c_type(t)
        for t in (*signature.inputs, *signature.outputs)
    )


def compare(library, text):
    """Returns how many public functions were called, and gave the interpreter's bits."""
    root, rng, count = polyir.parse(text)._root, np.random.default_rng(0), 0
    machine = Engine(root, "interpreter")
    machine.reset(10**6)
    for op in [each for each in defined_functions(root) if not is_private(each)]:
        signature, name = signature_of(op), symbol_name(op)
        if not has_plain_ports(signature) or not hasattr(library, name):
            continue
        given = [made_up(type_, rng) for type_ in signature.inputs]
        values = Arguments(given, signature.inputs).values
        try:
            results = machine.run(op, values)
        except polyir.ExecutionError:
            return count  # The globals of the two would differ from here on.
        pairs = [*zip(given, signature.inputs, strict=True)]
        arguments = [pointer(v) if t.element else c_type(t)(v) for v, t in pairs]
        elements = [element_type(type_) for type_ in signature.outputs]
        outputs = [
            np.zeros(
                type_.shape or (), np.uint16 if element.key == "bf16" else packed_dtype(element)
            )
            for type_, element in zip(signature.outputs, elements, strict=True)
        ]
        function = getattr(library, name)
        if len(outputs) == 1 and signature.outputs[0].element is None:
            function.restype = c_type(elements[0])
            outputs[0][...] = function(*arguments)
        else:
            function(*arguments, *map(pointer, outputs))
        types = (*signature.outputs, *signature.inputs)
        for array, value, type_ in zip(outputs + given, results + values, types, strict=True):
            if isinstance(array, np.ndarray):
                items = (
                    value.items() if isinstance(value, Memref) else getattr(value, "items", [value])
                )
                assert_holds(array, items, element_type(type_), text)
        count += 1
    return count


def assert_all_agree(build, texts, *flags, **options):
    for text in texts:
        assert compare(build(emit(text, target="c"), *flags, **options), text) > 0, text


def test_benchmark_kernels(build):
    assert_all_agree(build, [kernels.module(4, 0)])


def test_extreme_values(build):
    assert_all_agree(build, [float_program("f32", widest=64), integer_programs(7, widest=64)[0]])


@long
def test_no_op_is_undefined_in_c(build):
    texts = [each for width in (1, 7, 16, 33, 64) for each in integer_programs(width, widest=64)]
    texts += [float_program(type_, widest=64) for type_ in ("f16", "bf16")]
    assert_all_agree(build, [*texts, *upstream.PROGRAMS], *TRAPPING)


@pytest.mark.parametrize("numbers", [range(5), pytest.param(range(5, 60), marks=long)])
def test_fuzzed_programs(build, numbers):
    count = 0
    for number in numbers:
        text = numbered_program(0, number, variety=Variety.PLAIN).replace("@main", "@top")
        count += compare(build(emit(text, target="c"), "-O2" if number % 2 else "-O0"), text)
    assert count >= len(numbers) // 2


MULTIPLY_ADD = """func.func @f(%a: f32, %b: f32) -> f32 {
  %p = arith.mulf %a, %a : f32
  %s = arith.subf %p, %b : f32
  return %s : f32
}"""


@pytest.mark.parametrize("compiler", ["gcc", "clang-22"])
def test_a_product_and_a_sum_are_rounded_separately(build, compiler):
    function = build(emit(MULTIPLY_ADD, target="c"), "-O2", "-march=native", compiler=compiler).f
    function.restype, a = ctypes.c_float, np.float32(1 + 2**-12)
    assert function(ctypes.c_float(a), ctypes.c_float(a * a)) == 0


CALLS = """
func.func private @twice(%x: memref<4xi32>, %y: memref<4xi32>) {
  memref.copy %x, %y : memref<4xi32> to memref<4xi32>
  return
}
func.func @called(%x: memref<4xi32>, %y: memref<4xi32>) {
  memref.copy %x, %y : memref<4xi32> to memref<4xi32>
  return
}
memref.global @shared : memref<4xi32> = dense<1>
func.func @global(%x: memref<4xi32>) {
  %g = memref.get_global @shared : memref<4xi32>
  memref.copy %g, %x : memref<4xi32> to memref<4xi32>
  return
}
func.func @indirect(%x: memref<4xi32>) {
  func.call @elsewhere() : () -> ()
  return
}
func.func private @elsewhere()
func.func @top(%a: memref<4xi32>, %b: memref<?xi32>) {
  func.call @twice(%a, %a) : (memref<4xi32>, memref<4xi32>) -> ()
  func.call @called(%a, %a) : (memref<4xi32>, memref<4xi32>) -> ()
  return
}"""


def test_restrict_needs_noalias_and_a_proof():
    assert "restrict" not in emit(CALLS, target="c")
    code = emit(CALLS, target="c", noalias=True)
    assert "void top(int32_t a[restrict 4], int32_t *restrict b, int64_t b_size0) {" in code
    assert re.findall(r"(\w+)\(.*restrict", code) == ["top"]


DIRECTED = """func.func @f(%a: memref<64xi12>, %n: index) attributes {top_func} {
  %large = memref.alloc() : memref<1000000xi12>
  %s = allo.stream_construct() : !allo.stream<i12, 2>
  affine.for %i = 0 to %n {
    %x = affine.load %a[%i] : memref<64xi12>
    allo.stream_put(%s, [], %x) : !allo.stream<i12, 2> contains i12
  } {pipeline_ii = 1 : i32, loop_name = "i"}
  affine.for %i = 0 to %n {
    %x = allo.stream_get(%s, []) : !allo.stream<i12, 2> -> i12
    affine.store %x, %large[%i * 1000] : memref<1000000xi12>
    %y = affine.load %large[%i * 1000] : memref<1000000xi12>
    %z = arith.muli %x, %y : i12
    affine.store %z, %a[%i] : memref<64xi12>
  } {unroll = 2 : i32}
  return
}"""


def test_the_command_writes_no_hls(build, tmp_path, capsys):
    assert "#pragma HLS" in emit(DIRECTED)
    (tmp_path / "f.mlir").write_text(DIRECTED)
    assert main(["emit", str(tmp_path / "f.mlir"), "--target", "c", "--noalias"]) == 0
    code = capsys.readouterr().out
    assert not re.search(r"pragma|HLS|hls|ap_int|::", code)
    array = np.arange(64, dtype=np.int16)
    build(code).f(pointer(array), ctypes.c_int64(64))
    assert list(array) == [(k * k + 2048) % 4096 - 2048 for k in range(64)]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--testbench"], "needs the target hls"),
        (["--project", "p"], "needs --target hls"),
        ([], "i129"),
    ],
)
def test_refusals(flags, message, tmp_path, capsys):
    (tmp_path / "f.mlir").write_text("func.func @f(%a: i129) { return }")
    assert main(["emit", str(tmp_path / "f.mlir"), "--target", "c", *flags]) == 2
    assert message in capsys.readouterr().err
