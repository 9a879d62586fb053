"""HeteroCL's and Allo's ops: the interpreter against exact arithmetic, and C++ against that."""

import math
import operator
import os
import re
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pytest

import polyir
from polyir.hls import Fixed, UFixed, emit, int8, kernel
from support.compiling import SANITISED, assert_all_pass, build_and_run
from support.outside import need
from support.running import CASES

HEADERS = os.environ.get("POLYIR_AP_TYPES")  # This folder has Xilinx's ap_fixed.h.
ALL_OPS = (CASES / "merge-if" / "hcl_ops.mlir").read_text()
RELATIONS = {"eq": "eq", "ne": "ne", "slt": "lt", "ule": "le", "ugt": "gt", "sge": "ge"}


class Format(NamedTuple):
    """The reference: a number is a Fraction, which is rounded down and wrapped."""

    width: int
    fraction: int
    unsigned: bool = False

    def __str__(self):
        return f"!allo.{'U' * self.unsigned}Fixed<{self.width}, {self.fraction}>"

    def held(self, number):
        half = 0 if self.unsigned else 2 ** (self.width - 1)
        steps = (math.floor(number * 2**self.fraction) + half) % 2**self.width - half
        return Fraction(steps, 2**self.fraction)

    def patterns(self):
        half = 2 ** (self.width - 1)
        return sorted(
            {n % (2 * half) for n in (0, 1, -1, 5, half, half - 1, half // 3, -half // 7)}
        )

    def values(self):
        return [self.held(Fraction(bits, 2**self.fraction)) for bits in self.patterns()]


def table(setup, pairs, lines):
    """A function whose result `k` holds what line `k` gives as `%r`, for each `%i` and `%j`."""
    outputs = [f"memref<{pairs[0]}x{pairs[1]}x{type_}>" for _, type_, _ in lines]
    body = [
        re.sub(r"%([rt]\w*)", rf"%\1_{k}", f"{line}\naffine.store %r, %o{k}[%i, %j] : {outputs[k]}")
        for k, (line, _, _) in enumerate(lines)
    ]
    return "\n".join([
        setup[0],
        f"func.func @f() -> ({', '.join(outputs)}) {{",
        *[f"%o{k} = memref.alloc() : {each}" for k, each in enumerate(outputs)],
        f"affine.for %i = 0 to {pairs[0]} {{ affine.for %j = 0 to {pairs[1]} {{",
        setup[1],
        *body,
        "}}\nreturn " + ", ".join([f"%o{k}" for k in range(len(lines))]),
        ": " + ", ".join(outputs) + "}",
    ])  # fmt: skip


def wrapped(number, width):
    return int(Format(width, 0, width == 1).held(number))


def nearest(number, dtype):
    """The float nearest to a Fraction, found among the neighbours of a first guess."""
    with np.errstate(over="ignore"):
        guess = dtype(float(number))
        around = [guess, *[np.nextafter(guess, dtype(side)) for side in (-np.inf, np.inf)]]
    finite = [each for each in around if np.isfinite(each)]
    return min(finite, key=lambda x: abs(Fraction(float(x)) - number)) if guess in finite else guess


def fixed_point_table(t, widest=70):
    """Each line comes with its result's type, and with what it gives for `x`, `y` and `j`."""
    step, size, lines = Fraction(1, 2**t.fraction), len(t.patterns()), []

    def add(line, type_, meaning):
        rounded = type_.held if isinstance(type_, Format) else lambda number: number
        lines.append((line, type_, lambda *given: rounded(meaning(*given))))

    binary = {"add": operator.add, "sub": operator.sub, "mul": operator.mul, "min": min, "max": max}
    for name, meaning in binary.items():
        line = f'%r = "allo.{name}_fixed"(%x, %y) : ({t}, {t}) -> {t}'
        add(line, t, lambda x, y, _, meaning=meaning: meaning(x, y))
    line = f"""%t = allo.logical_or %y : {t} -> i1
        %r = scf.if %t -> {t} {{
          %tq = "allo.div_fixed"(%x, %y) : ({t}, {t}) -> {t}
          scf.yield %tq : {t}
        }} else {{ scf.yield %x : {t} }}"""
    add(line, t, lambda x, y, _: math.trunc(x / y / step) * step if y else x)
    for predicate, relation in RELATIONS.items():
        line = f"%r = allo.cmp_fixed {predicate}, %x, %y : {t}"
        add(line, "i1", lambda x, y, _, relation=relation: getattr(operator, relation)(x, y))
    for name, sign in (("shl", 1), ("shr", -1)):
        shift = f"%r = allo.{name}_fixed(%x, %t) : ({t}, i32) -> {t}"
        line = f"%ta = affine.apply affine_map<(j) -> (j * {t.width // 4 + 1} - 2)>(%j)\n"
        line += f"%t = arith.index_cast %ta : index to i32\n{shift}"
        add(line, t, lambda x, _, j, s=sign: x * Fraction(2) ** (s * (j * (t.width // 4 + 1) - 2)))
        for n in (3, 200):
            line = f"%t = arith.constant {n} : i32\n{shift}"
            add(line, t, lambda x, *_, power=sign * n: x * Fraction(2) ** power)
    for other in (Format(9, 0, True), Format(16, 12), Format(widest, 33), Format(4, 20)):
        add(f"%r = allo.fixed_to_fixed(%x) : {t} -> {other}", other, lambda x, *_: x)
    for n in (1, 8, 13, 64):
        cast = f"allo.fixed_to_int(%x) : {t} -> i{n}"
        add(f"%r = {cast}", f"i{n}", lambda x, *_, n=n: wrapped(math.trunc(x), n))
        for mark in ("", "{unsigned}"):
            line = (
                f"%t = {cast.replace(':', mark + ' :')}\n%r = allo.int_to_fixed(%t) : i{n} -> {t}"
            )
            whole = Format(n, 0, bool(mark) or n == 1)
            add(line, t, lambda x, *_, whole=whole: whole.held(math.trunc(x)))
    for dtype in (np.float16, np.float32, np.float64):
        real = f"f{8 * dtype().itemsize}"
        line = f"%r = allo.fixed_to_float(%x) : {t} -> {real}"
        add(line, real, lambda x, *_, dtype=dtype: nearest(x, dtype))
        for n in (-0.3, 1000.7, -1e-30):
            line = (
                f"%t = arith.constant {n:e} : {real}\n%r = allo.float_to_fixed(%t) : {real} -> {t}"
            )
            exact = Fraction(float(dtype(n)))
            add(line, t, lambda *_, exact=exact: exact)
    bits = ", ".join(map(str, t.patterns()))
    head = f'memref.global "private" @bits : memref<{size}xi{max(t.width, 64)}> = dense<[{bits}]>'
    loads = f"""%v = allo.get_global_fixed @bits : memref<{size}x{t}>
        %x = affine.load %v[%i] : memref<{size}x{t}>
        %y = affine.load %v[%j] : memref<{size}x{t}>"""
    given = [[(x, y, j) for j, y in enumerate(t.values())] for x in t.values()]
    return table((head, loads), (size, size), lines), lines, given


def bit_table(width, widest=80):
    """The reference works on strings of digits, lowest first."""
    t, lines, patterns = f"i{width}", [], Format(width, 0).patterns()
    spans = [(0, 0), (width - 1, 0), (width - 1, width - 1), (width // 2, width // 3)]

    def add(line, size, meaning):
        def result(x, j):
            digits = meaning(f"{x:0{width}b}"[::-1], *spans[j])
            return wrapped(int(digits[::-1], 2), size)

        lines.append((line, f"i{size}", result))

    def set_slice(x, hi, lo, part="101"):
        return x[:lo] + part.ljust(width, "0")[: hi + 1 - lo] + x[hi + 1 :]

    def get_slice(x, hi, lo):
        return x[lo : hi + 1]

    add(f"%r = hcl.bit_reverse(%x : {t})", width, lambda x, *_: x[::-1])
    add(f"%r = hcl.get_bit(%x : {t}, %hi) -> i1", 1, lambda x, hi, _: x[hi])
    for bit in "01":
        line = f"%t = arith.constant {bit} : i1\n%r = hcl.set_bit(%x : {t}, %hi, %t : i1) -> {t}"
        add(line, width, lambda x, hi, _, bit=bit: set_slice(x, hi, hi, bit))
    for span in (None, *spans):
        start, at = "%t = arith.constant 5 : i3\n", "%hi, %lo"
        if span:
            start += (
                f"%th = arith.constant {span[0]} : index\n%tl = arith.constant {span[1]} : index\n"
            )
            at = "%th, %tl"
        for size in (3, widest):
            line = f"{start}%r = hcl.get_slice(%x : {t}, {at}) -> i{size}"
            add(line, size, lambda x, *own, span=span: get_slice(x, *(span or own)))
        line = f"{start}%r = hcl.set_slice(%x : {t}, {at}, %t : i3) -> {t}"
        add(line, width, lambda x, *own, span=span: set_slice(x, *(span or own)))
    loads = [("%x", "%i", patterns, t)]
    loads += [(name, "%j", [s[k] for s in spans], "index") for k, name in enumerate(["%hi", "%lo"])]
    setup = [
        f"{name}s = arith.constant dense<{items}> : tensor<{len(items)}x{type_}>\n"
        f"{name} = tensor.extract {name}s[{at}] : tensor<{len(items)}x{type_}>"
        for name, at, items, type_ in loads
    ]
    given = [[(x, j) for j in range(len(spans))] for x in patterns]
    return table(("", "\n".join(setup)), (len(patterns), len(spans)), lines), lines, given


FORMATS = [Format(12, 4), Format(8, 3, True), Format(1, 0), Format(5, 9), Format(32, 32, True)]
FORMATS += [Format(48, 16), Format(64, 0, True), Format(100, 40)]
WIDTHS = [1, 8, 13, 64, 70]
USUAL = [Format(12, 4), Format(32, 32, True), Format(48, 16), 13]  # The rest compile slowly.
TABLES = [*[(fixed_point_table, t) for t in FORMATS], *[(bit_table, n) for n in WIDTHS]]


@pytest.mark.parametrize(("make", "type_"), TABLES, ids=[str(each) for _, each in TABLES])
def test_the_interpreter_agrees_with_exact_arithmetic(make, type_):
    text, lines, given = make(type_)
    for found, (line, _, meaning) in zip(polyir.run(polyir.parse(text), "f"), lines, strict=True):
        assert found.tolist() == [[meaning(*each) for each in row] for row in given], line


@pytest.mark.long
@pytest.mark.parametrize(
    ("make", "type_"),
    [
        (fixed_point_table, Format(12, 4)),
        (fixed_point_table, Format(32, 32, True)),
        (bit_table, 13),
    ],
)
def test_compiled_c_agrees_with_exact_arithmetic(make, type_):
    need("cc")
    text, lines, given = make(type_, widest=60)
    results = polyir.run(polyir.parse(text), "f", engine="native")
    for found, (line, _, meaning) in zip(results, lines, strict=True):
        assert found.tolist() == [[meaning(*each) for each in row] for row in given], line


@kernel
def scaled(x: Fixed(16, 8), gain: UFixed(5, 7)) -> Fixed(32, 20):
    return x * gain


@kernel
def halved(row: Fixed(12, 4)[2]):
    for i in range(2):
        row[i] = row[i] >> 1


@kernel
def ports(a: Fixed(16, 8)[4], n: int8, gain: UFixed(5, 7), out: Fixed(70, 9)[4]):
    row: Fixed(12, 4)[2] = 1.5
    halved(row)
    for i in range(4):
        out[i] = scaled(a[i], gain) + row[i % 2] + n


def test_a_kernels_ports_are_ap_fixed():
    code = emit(ports)
    assert "ap_fixed<32, 12> scaled(ap_fixed<16, 8> x, ap_ufixed<5, -2> gain)" in code
    assert "ap_fixed<16, 8> a[4], int8_t n, ap_ufixed<5, -2> gain, ap_fixed<70, 61> out[4]" in code


def test_a_caller_passes_plain_numbers_to_a_kernels_ports(tmp_path):
    main = """#include <stdio.h>
    int main() {
      ap_fixed<16, 8> a[4] = {-2.5, 0.125, 100, 0};
      ap_fixed<70, 61> out[4];
      ports(a, -3, 0.125, out);
      for (int i = 0; i < 4; ++i) printf("%.17g ", out[i].to_double());
    }"""
    (tmp_path / "main.cpp").write_text(emit(ports) + main)
    printed = build_and_run(tmp_path, "main.cpp").stdout
    assert list(map(float, printed.split())) == [x / 8 + 0.75 - 3 for x in (-2.5, 0.125, 100, 0)]


PRINTS = r"""
memref.global "private" @g : memref<2x2xi64> = dense<[[9, -1], [0, 300]]>
func.func @f() {
  %m = hcl.get_global_fixed @g : memref<2x2x!hcl.Fixed<12, 2>>
  %x = affine.load %m[0, 1] : memref<2x2x!hcl.Fixed<12, 2>>
  %n = arith.constant -2 : i8
  hcl.print(%x, %n, %n) {format = "x=%.3f n=%4d%% \"std::%u\"??/\n", signedness = "__u"}
    : !hcl.Fixed<12, 2>, i8, i8
  hcl.print(%n) : i8
  hcl.print_memref(%m) : memref<2x2x!hcl.Fixed<12, 2>>
  return
}
"""
PRINTED = 'x=-0.250 n=  -2% "std::254"??/\n-2.0000 2.25 -0.25 \n0 75 \n'


def test_both_engines_print_alike(tmp_path, capsys):
    polyir.run(polyir.parse(PRINTS), "f")
    assert capsys.readouterr().out == PRINTED
    assert_all_pass(tmp_path, [PRINTS], (), PRINTED)


def test_check_compares_what_is_printed(capsys):
    first, second = polyir.parse(PRINTS), polyir.parse(PRINTS.replace("-2 :", "-3 :"))
    assert polyir.check(first, first.clone()).verdict == "same"
    assert "printed line 1 is" in str(polyir.check(first, second))
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("conversion", ["%s", "%n", "%*d", "%d %d"])
def test_a_format_that_printf_could_misread_is_refused(conversion):
    text = f'func.func @f(%n: i8) {{\nhcl.print(%n) {{format = "{conversion}"}} : i8\nreturn\n}}'
    with pytest.raises(polyir.ParseError, match=r"2:1: .*its format"):
        emit(text)
    with pytest.raises(polyir.ExecutionError, match="its format"):
        polyir.run(polyir.parse(text), "f", 1)


@pytest.mark.long
@pytest.mark.parametrize("headers", ["stand-ins", "Xilinx's"])
def test_the_cpp_gives_the_interpreters_bits(tmp_path, headers):
    if headers == "Xilinx's" and not HEADERS:
        pytest.skip("POLYIR_AP_TYPES does not name the folder of Xilinx's headers")
    flags = SANITISED if headers == "stand-ins" else ["-isystem", HEADERS]
    programs = [make(type_)[0] for make, type_ in TABLES if HEADERS or type_ in USUAL]
    assert_all_pass(tmp_path, [*programs, ALL_OPS, ports], flags)


def test_structs_and_short_circuits():
    module = polyir.parse(ALL_OPS)
    assert polyir.run(module, "fields", -3, 1.25, 2.5) == (1.25, 2.5, -3, 0xB)
    flags = np.array([0, 7], np.int8)
    found = [polyir.run(module, "logic", flags, at) for at in (0, 1, 2)]
    assert found == [(False, False), (True, True), (False, True)]


def test_every_op_is_printed_as_it_is_read():
    module = polyir.parse(ALL_OPS)
    ops = [op for op in module._root.walk() if op.name.startswith(("hcl.", "allo."))]
    for op in ops:
        assert op.definition.evaluate or op.name.endswith(".yield"), op
        op.rewritten = True
        op.mark_changed()
    assert str(module).replace(":(", ": (") == ALL_OPS


@pytest.mark.parametrize(("hi", "lo"), [(8, 0), (8, 8), (2, 3), (-1, 0), (256, 0), (3, -256)])
@pytest.mark.parametrize(
    "op", ["get_slice(%x : i8, %hi, %lo)", "set_slice(%x : i8, %hi, %lo, %x : i8)"]
)
def test_a_slice_outside_its_integer_is_poison(op, hi, lo):
    text = f"func.func @f(%x: i8, %hi: index, %lo: index) -> i8 {{\n%r = hcl.{op} -> i8\n"
    text += "return %r : i8 }"
    with pytest.raises(polyir.UndefinedBehaviorError):
        polyir.run(polyir.parse(text), "f", 1, hi, lo)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("hcl.struct_get %s[2] : <i8, f32> -> i8", "takes field 2"),
        ("hcl.struct_get %s[1] : <i8, f32> -> i8", "must give f32"),
        ("hcl.struct_construct(%n) : i8 -> <i8, f32>", "needs operands of the types"),
        ("hcl.int_to_struct(%n) : i8 -> <i8, f32>", "needs 40 bits"),
        ("hcl.fixed_to_int(%x) : !hcl.Fixed<8, 3> -> i8", "on these types"),
        ("hcl.fixed_to_int(%n) : i8 -> i8", "on these types"),
        ('"hcl.add_fixed"(%x, %x) : (!F, !F) -> !hcl.Fixed<9, 4>', "on these types"),
        ("hcl.cmp_fixed olt, %x, %x : !F", "in this form"),
        ("hcl.get_global_fixed @none : memref<2x!F>", "does not declare"),
        ("hcl.get_global_fixed @g : memref<3x!F>", "in the shape of"),
        (
            "hcl.get_global_fixed @g : memref<2x!F>\n%m = memref.get_global @g : memref<2xi64>",
            "may be written",
        ),
    ],
)
def test_bad_ops_are_errors_with_their_place(line, cause):
    head = "!F = !hcl.Fixed<8, 4>\nmemref.global @g : memref<2xi64> = dense<1>\n"
    head += "func.func @f(%x: !F, %n: i8, %s: !hcl.struct<i8, f32>) {\n"
    with pytest.raises(polyir.ParseError, match=f":4:.*{cause}"):
        emit(f"{head}%r = {line}\nreturn\n}}")


def test_a_fixed_point_global_is_copied():
    module = polyir.parse(ALL_OPS)
    assert polyir.run(module, "scribble", 3.5) == (3.5, -0.25)


WIDEN = """
func.func @widen(%a: memref<4x!allo.Fixed<12, 4>>, %o: memref<4x!allo.Fixed<20, 8>>) {
  affine.for %i = 0 to 4 {
    %x = affine.load %a[%i] {from = "a"} : memref<4x!allo.Fixed<12,4>>
    %y = allo.fixed_to_fixed(%x) : !allo.Fixed<12, 4> -> !allo.Fixed<20, 8>
    affine.store %y, %o[%i] {to = "o"} : memref<4x!allo.Fixed<20, 8>>
  } {loop_name = "i"}
  return
}
"""
BIT = """
func.func @bit(%a: memref<4xi16>, %o: memref<4xi1>) {
  %c3 = arith.constant 3 : index
  affine.for %i = 0 to 4 {
    %x = affine.load %a[%i] : memref<4xi16>
    %y = hcl.get_bit(%x : i16, %c3) -> i1
    affine.store %y, %o[%i] : memref<4xi1>
  }
  return
}
"""


def is_parallel(text):
    (function,) = polyir.analyze(polyir.parse(text), noalias=True)
    return function.loops[0].parallel


def test_these_ops_leave_a_loop_parallel_and_a_print_does_not():
    assert is_parallel(WIDEN)
    assert is_parallel(BIT)
    assert not is_parallel(BIT.replace("affine.store", "hcl.print(%y) : i1\naffine.store"))
    assert "o[i] = ap_fixed<20, 12>(a[i]);" in emit(WIDEN)
    assert "a[i] >> 3" in emit(BIT)


def test_a_memory_space_binds_fixed_point_numbers_and_structs():
    text = """memref.global "private" constant @g : memref<2xi64> = dense<[1, 2]>
    func.func @f() {
      %a = memref.alloc() : memref<8x!allo.Fixed<12,4>, 35 : i32>
      %b = memref.alloc() : memref<8x!allo.struct<i8, !allo.UFixed<9,1>>, 49>
      %c = allo.get_global_fixed @g : memref<2x!allo.Fixed<12, 4>, 22>
      return
    }"""
    assert re.findall("bind_storage (.*)", emit(text)) == [
        "variable=a type=ram_t2p impl=uram",
        "variable=b type=ram_1p impl=lutram",
        "variable=c type=rom_1p impl=bram",
    ]


def test_fixed_point_numbers_pass_as_floats():
    module, out = polyir.parse(WIDEN), np.zeros(4)
    polyir.run(module, "widen", np.array([1.5, -0.01, -128, 127.99]), out)
    assert out.tolist() == [1.5, -0.0625, -128, 127.9375]
    bad = [np.full(4, 128.0), np.full(4, np.nan), np.ones(4, np.int16), np.ones(4, np.float16)]
    for array, cause in zip(
        bad, ["does not fit", "finite", "holds int16", "holds float16"], strict=True
    ):
        with pytest.raises(polyir.ExecutionError, match=cause):
            polyir.run(module, "widen", array, out)
