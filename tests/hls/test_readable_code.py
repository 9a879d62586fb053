"""Folded temporaries, labels, trip counts and initialisation in the emitted C++."""

import itertools
import random
import re

import numpy as np
import pytest

import polyir
from polyir.codegen.functions import write_functions
from polyir.codegen.pragma_hook import PragmaHook
from polyir.codegen.rules.table import RULES
from polyir.codegen.tidy.expressions import read_tree
from polyir.codegen.unit import TranslationUnit
from polyir.codegen.writer import CWriter
from polyir.hls.emitting import emit
from support.compiling import assert_all_pass, build_and_run


def statements(text):
    """The lines of the last function's body, without pragmas."""
    body = emit(text).rpartition("\nvoid f(")[2].partition(" {\n")[2]
    return [line.strip() for line in body.splitlines()[:-1] if "#pragma" not in line]


def function(body, more=""):
    """A function on two arrays, in which `!m` is their type."""
    return f"""!m = memref<4xf32>
        func.func private @g(%a: !m) {{ return }}
        func.func @f(%a: !m, %b: !m, %c: i1, %x: f32{more}) {{\n{body}\nreturn }}"""


LOAD, STORE = "%v = affine.load %a[0] : !m\n", "affine.store %v, %b[1] : !m\n"


@pytest.mark.parametrize(
    ("between", "is_folded"),
    [
        ("", True),
        ("affine.store %x, %b[0] : !m\n", False),
        ("func.call @g(%b) : (!m) -> ()\n", False),
        ("memref.copy %b, %a : !m to !m\n", False),
    ],
)
def test_a_load_does_not_pass_a_store_or_a_call(between, is_folded):
    assert ("b[1] = a[0];" in statements(function(LOAD + between + STORE))) == is_folded


@pytest.mark.parametrize(
    "user",
    [
        f"affine.for %i = 0 to 4 {{ {STORE} }}",
        f"scf.if %c {{ {STORE} }}",
        "%w = arith.select %c, %v, %x : f32\naffine.store %w, %b[1] : !m",
    ],
)
def test_a_load_runs_as_often_as_before(user):
    assert statements(function(LOAD + user))[0] == "float v = a[0];"


def test_reads_of_a_stream_and_of_a_streamed_array_keep_their_order():
    rest = "%w = arith.subf %v, %u : f32\naffine.store %w, %b[1] : !m"
    read = " = hls.dataflow.stream_read %s : (!hls.stream<f32, 2>) -> f32\n"
    found = statements(function(f"%u{read}%v{read}{rest}", ", %s: !hls.stream<f32, 2>"))
    assert found == ["float u = s.read();", "b[1] = s.read() - u;"]
    fifo = 'memref<4xf32, "stream:4;S">'
    loads = f"%u = affine.load %s[0] : {fifo}\n%v = affine.load %s[1] : {fifo}\n"
    found = statements(function(loads + rest, f", %s: {fifo}"))
    assert found == ["float u = s[0];", "float v = s[1];", "b[1] = v - u;"]


SWAPS = function("""
    %r:2 = affine.for %i = 0 to 3 iter_args(%p = %x, %q = %x) -> (f32, f32) {
      %v = affine.load %a[%i] : !m
      %sum = arith.addf %q, %v : f32
      %twice = arith.addf %p, %p : f32
      affine.yield %sum, %twice : f32, f32
    }
    affine.store %r#0, %b[0] : !m
    affine.store %r#1, %b[1] : !m""")
NEGATED_ZERO = function("""
    %zero = arith.constant 0.0 : f32
    %n = arith.uitofp %c : i1 to f32
    %v = arith.subf %zero, %n : f32
    affine.store %v, %b[1] : !m""")
GEMM = """
func.func @f(%a: memref<4x4xi32>, %b: memref<4x4xi32>) {
  affine.for %arg2 = 0 to 4 { affine.for %arg3 = 0 to 4 {
    %0 = affine.load %a[%arg2, %arg3] : memref<4x4xi32>
    %1 = affine.load %a[%arg3, %arg2] : memref<4x4xi32>
    %2 = arith.muli %0, %1 : i32
    %3 = affine.load %b[%arg2, %arg3] : memref<4x4xi32>
    %4 = arith.addi %3, %2 : i32
    affine.store %4, %b[%arg2, %arg3] : memref<4x4xi32>
  } }
  return
}"""


def test_an_update_is_one_statement_unless_folding_is_off():
    assert "b[i][j] += (uint32_t)a[i][j] * (uint32_t)a[j][i];" in statements(GEMM)
    unit = TranslationUnit(polyir.parse(GEMM)._root, False)
    text = write_functions([CWriter(unit, unit.functions[0], PragmaHook(), RULES, False)], None)
    assert re.findall(r"int32_t (v\d) =", text) == ["v0", "v1", "v2", "v3", "v4"]


def test_a_variable_gets_one_first_value():
    assert statements(SWAPS)[:2] == ["float r_0 = x;", "float r_1 = x;"]
    choice = f"%w = scf.if %c -> f32 {{ {LOAD} scf.yield %v : f32 }} else {{ scf.yield %x : f32 }}"
    assert statements(function(choice + "\naffine.store %w, %b[1] : !m")) == [
        "b[1] = c ? a[0] : x;"
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("((x * y) + (x * y))", "x * y + x * y"),
        ("(x + y) + (x + y)", "x + y + (x + y)"),
        ("-(-(x))", "-(-x)"),
        ("i & i + 1 | i << 2 + i", "(i & (i + 1)) | (i << (2 + i))"),
        ("(uint32_t)(int32_t)(uint64_t)i", "(uint32_t)i"),
        ("(int64_t)(uint8_t)i", "(int64_t)(uint8_t)i"),
        ("(float)(double)i", "(float)(double)i"),
        ("polyir::min<ap_int<5>>(i, (i)) < 3", "polyir::min<ap_int<5>>(i, i) < 3"),
        ("(other_t)-x", "None"),
        ("i++", "None"),
        ("*p", "None"),
    ],
)
def test_parentheses_and_casts_are_those_needed(text, expected):
    assert str(read_tree(text, {"x": "float", "y": "float", "i": "int32_t"})) == expected


INTEGERS, FLOATS = ["i1", "i5", "i8", "i16", "i32", "i64", "i70"], ["f16", "f32", "f64"]


class Chains:
    """Writes random expression trees, in which each value is used once and none is poison."""

    def __init__(self, seed):
        self.rng, self.lines, self.numbers = random.Random(seed), [], itertools.count()

    def op(self, text):
        self.lines.append(f"%t{next(self.numbers)} = {text}")
        return self.lines[-1].partition(" ")[0]

    def constant(self, t, choices):
        return self.op(f"arith.constant {self.rng.choice(choices)} : {t}")

    def value(self, t, depth):
        pick, width = self.rng.choice, int(t[1:])
        if depth <= 0 and self.rng.random() < 0.25:
            return self.constant(t, ["0.0", "-0.0", "1.5"] if t in FLOATS else [0, 1, -1])
        if depth <= 0:
            return self.op(f"affine.load %{t}[%i + {pick(range(4))}] : memref<20x{t}>")

        def of(type_):
            return self.value(type_, depth - pick([1, 1, 2]))

        kind, other = pick(range(8)), pick(FLOATS if t in FLOATS else INTEGERS)
        if kind == 0:
            return self.op(f"arith.select {of('i1')}, {of(t)}, {of(t)} : {t}")
        if kind <= 2 and other != t:
            names = ("extf", "truncf") if t in FLOATS else (pick(["extsi", "extui"]), "trunci")
            return self.op(f"arith.{names[int(other[1:]) > width]} {of(other)} : {other} to {t}")
        if t in FLOATS:
            if kind == 3:
                other = pick(INTEGERS)
                return self.op(f"arith.{pick('su')}itofp {of(other)} : {other} to {t}")
            if kind == 4:
                return self.op(f"{pick(['arith.negf', 'math.absf', 'math.floor'])} {of(t)} : {t}")
            name = pick(["addf", "subf", "subf", "mulf", "divf", "maximumf"])
        elif t == "i1" and kind <= 5:
            other = pick(INTEGERS + FLOATS)
            tests = ["f olt", "f ueq", "f one"] if other in FLOATS else ["i ne", "i slt", "i uge"]
            return self.op(f"arith.cmp{pick(tests)}, {of(other)}, {of(other)} : {other}")
        elif kind <= 4 and t != "i1":
            name = pick(["shli", "shrsi", "shrui", "divsi", "remui", "floordivsi", "ceildivui"])
            amount = self.constant(t, [1, 3, width - 1])
            return self.op(f"arith.{name} {of(t)}, {amount} : {t}")
        else:
            name = pick(["addi", "subi", "muli", "andi", "ori", "xori", "minsi", "maxui"])
        return self.op(f"arith.{name} {of(t)}, {of(t)} : {t}")

    def program(self, count):
        types = INTEGERS + FLOATS
        for row in range(count):
            t = self.rng.choice(types)
            place = f"%o{t}[{row}, %i] : memref<{count}x16x{t}>"
            value = self.value(t, self.rng.choice([1, 2, 3, 4]))
            if self.rng.random() < 0.3:
                name = self.rng.choice(["add", "sub", "mul"]) + t[0]
                value = self.op(f"arith.{name} {self.op('affine.load ' + place)}, {value} : {t}")
            self.lines.append(f"affine.store {value}, {place}")
        arrays = [f"%{t}: memref<20x{t}>, %o{t}: memref<{count}x16x{t}>" for t in types]
        head = f"func.func @f({', '.join(arrays)}) {{\naffine.for %i = 0 to 16 {{"
        return "\n".join([head, *self.lines, "}\nreturn\n}"])


def extreme_inputs(count):
    rng, inputs = random.Random(0), []
    for t in INTEGERS + FLOATS:
        width = int(t[1:])
        half = 1 << width - 1
        values = [0, -1, -half, half - 1, *[rng.randrange(-half, half) for _ in range(4)]]
        dtype = "f" + str(width // 8) if t in FLOATS else np.int64 if width <= 64 else object
        if t in FLOATS:
            values = [0.0, -0.0, np.inf, np.nan, 6e4, *[rng.uniform(-9, 9) for _ in range(9)]]
        inputs += [np.array(rng.choices(values, k=20), dtype), np.zeros((count, 16), dtype)]
    return inputs


def test_folded_expressions_give_the_interpreters_bits(tmp_path):
    program = Chains(0).program(60)
    lines = emit(program).partition("\nvoid f(")[2].splitlines()
    assert len(lines) < program.count("\n") // 2
    assert max(len(line) for line in lines if "std::isnan" not in line) <= 110
    (tmp_path / "test.cpp").write_text(emit(program, inputs=extreme_inputs(60)))
    done = build_and_run(tmp_path, "test.cpp", flags=["-fsanitize=undefined"])
    assert (done.stdout, done.stderr) == ("PASS\n", "")


def test_what_folding_could_get_wrong_still_runs_alike(tmp_path):
    assert_all_pass(tmp_path, [SWAPS, NEGATED_ZERO, GEMM, LABELLED])


LABELLED = function("""
    affine.for %i = 0 to 2 {
      affine.for %j = 0 to 2 { } {loop_name = "j"}
      affine.for %j = 0 to 2 { } {loop_name = "j"}
    } {loop_name = "i", op_name = "S"}
    affine.for %i = 0 to 2 { } {loop_name = "2: x; /* \\n"}
    affine.for %i = 0 to 2 { } {loop_name = "MAX", op_name = "INT"}
    affine.for %i = 0 to 2 { } {loop_name = "row"}
    affine.for %i = 0 to 2 { }""")


def test_labels_are_distinct_identifiers():
    found = [line.partition(": for")[0] for line in statements(LABELLED) if ": for" in line]
    assert found == ["S_i", "S_j", "S_j_1", "v2_x_loop", "INT_MAX_", "row_loop"]


def trip_counts(text):
    return [tuple(map(int, pair)) for pair in re.findall(r"min=(\d+) max=(\d+)", emit(text))]


@pytest.mark.parametrize("seed", range(12))
def test_trip_counts_are_the_least_and_the_greatest_that_occur(seed):
    rng = random.Random(seed)
    starts = [f"i * {rng.randint(-2, 2)} + {rng.randint(-4, 4)}" for _ in range(2)]
    ends = [f"i * {rng.randint(-2, 2)} + {rng.randint(5, 30)}" for _ in range(2)]
    step, outer = rng.randint(1, 3), range(1, 9, rng.randint(1, 3))
    text = function(f"""affine.for %i = 1 to 9 step {outer.step} {{
        affine.for %j = max affine_map<(i) -> ({", ".join(starts)})>(%i)
          to min affine_map<(i) -> ({", ".join(ends)})>(%i) step {step} {{ }} }}""")
    bounds = [eval(f"max({', '.join(starts)}), min({', '.join(ends)})", {"i": i}) for i in outer]
    trips = [len(range(start, end, step)) for start, end in bounds]
    assert trip_counts(text) == [(min(trips), max(trips))]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("", []),
        ("affine.store %x, %a[%i] : !m", [(0, 4)]),
        ("affine.for %j = 0 to 2 { affine.store %x, %a[%i + %j] : !m }", [(0, 4)]),
        ("scf.if %c { affine.store %x, %a[%i] : !m }", []),
        ("affine.for %j = 0 to %k { affine.store %x, %a[%i] : !m }", []),
    ],
)
def test_only_an_access_that_is_sure_to_run_bounds_a_loop(body, expected):
    text = function(f"affine.for %i = 0 to %n {{ {body} }}", ", %n: index, %k: index")
    assert trip_counts(text) == expected


def loop(name, end, body):
    return f"affine.for %{name} = 0 to {end} {{ {body} }}\n"


def put(index):
    return f"affine.store %x, %t[{index}] : !m\n"


def get(index):
    return f"%v = affine.load %t[{index}] : !m\n affine.store %v, %a[{index}] : !m\n"


@pytest.mark.parametrize(
    ("body", "is_overwritten"),
    [
        (loop("i", 4, put("%i")), True),
        (loop("i", 4, put("3 - %i") + loop("j", 2, get("3 - %i"))), True),
        (loop("i", 2, put("%i * 2") + put("%i * 2 + 1")), True),
        (loop("i", 2, loop("j", 2, put("%i + %j * 2"))), True),
        (loop("i", 3, put("%i")) + put("3"), True),
        ("memref.copy %a, %t : !m to !m\n", True),
        ("func.call @fill(%t, %a) : (!m, !m) -> ()\n", True),
        ("func.call @fill(%t, %t) : (!m, !m) -> ()\n", False),
        ("func.call @fill(%a, %t) : (!m, !m) -> ()\n" + loop("i", 4, put("%i")), False),
        (loop("i", 3, put("%i")), False),
        (loop("i", 2, loop("j", 2, put("%i + %j"))), False),
        (loop("i", 4, loop("j", 0, put("%i"))), False),
        (loop("i", 4, get("%i") + put("%i")), False),
        (loop("i", 4, put("%i") + get("3 - %i")), False),
        (loop("i", 4, f"scf.if %c {{ {put('%i')} }}" + get("%i") + put("%i")), False),
        (f"scf.if %c {{ {loop('i', 4, put('%i'))} }}", False),
    ],
)
def test_an_array_is_cleared_only_if_it_may_be_read_before_it_is_set(body, is_overwritten):
    def copy(source, target):
        load = f"%e = affine.load {source}[%i] : !m\n"
        return loop("i", 4, f"{load} affine.store %e, {target}[%i] : !m")

    fill = f"func.func private @fill(%p: !m, %q: !m) {{ {copy('%q', '%p')} return }}\n"
    text = function(f"%t = memref.alloc() : !m\n{body}{copy('%t', '%b')}")
    text = text.replace("func.func @f", fill + "func.func @f")
    assert (statements(text)[0] == "float t[4];") == is_overwritten
    arguments = np.ones(4, np.float32), np.ones(4, np.float32), False, 1.0
    if is_overwritten:
        polyir.run(text, "f", *arguments)
    else:
        with pytest.raises(polyir.PolyirError, match="uninitialised"):
            polyir.run(text, "f", *arguments)


def test_folding_minds_macros_and_variables_that_are_called_like_methods(tmp_path):
    text = """func.func @f(%s: !hls.stream<i32, 2>, %i: i32, %y: f32) {
      %read = hls.dataflow.stream_read %s : (!hls.stream<i32, 2>) -> i32
      %next = hls.dataflow.stream_read %s : (!hls.stream<i32, 2>) -> i32
      hls.dataflow.stream_write %s, %next : !hls.stream<i32, 2>, i32
      %x = arith.bitcast %i : i32 to f32
      %c = arith.cmpf une, %x, %y : f32
      cf.assert %c, "they are equal"
      return
    }"""
    assert "(void)read;" in statements(text)
    assert_all_pass(tmp_path, [text], flags=())
