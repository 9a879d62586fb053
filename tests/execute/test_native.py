"""Compiled runs give the interpreter's bits and errors, whatever the compiler and the cache do."""

import os
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter

import numpy as np
import pytest

import polyir
from polyir import hls
from polyir.cli.main import main
from polyir.execute.native import building
from polyir.testing.oracles.engines import engine_difference, try_engines
from support import upstream
from support.extremes import float_program, integer_programs, on_all_pairs
from support.outside import need
from support.running import check_by_running

LEAST, MOST = -(2**63), 2**63 - 1
long = pytest.mark.long


@pytest.fixture(autouse=True)
def _compiler(monkeypatch):
    need("gcc")
    monkeypatch.setenv("CC", "gcc")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache/polyir/native"


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o700)
    return str(path)


@pytest.fixture
def builds(tmp_path, monkeypatch, cache, _compiler):
    """Returns how often the compiler has been started."""
    log = tmp_path / "log"
    log.write_text("")
    monkeypatch.setenv("CC", script(tmp_path / "cc", f'echo >> {log}; exec gcc "$@"'))
    return lambda: log.read_text().count("\n")


def outcome(module, arguments, engine):
    given = [each.copy() if isinstance(each, np.ndarray) else each for each in arguments]
    try:
        results = polyir.run(module, "f", *given, engine=engine)
    except polyir.ExecutionError as error:
        return type(error).__name__, error.line, error.message
    values = [*(results if isinstance(results, tuple) else [results]), *given]
    return [each.tobytes() if hasattr(each, "tobytes") else each for each in values]


def on_both(module, *arguments, is_compiled=True):
    """Returns what both engines give. `is_compiled` says that the interpreter did not help."""
    expected = outcome(module, arguments, "interpreter")
    before = module._runner._machine.compiled_runs
    assert outcome(module, arguments, "native") == expected
    assert module._runner._machine.compiled_runs - before == is_compiled
    return expected


def assert_engines_agree(*texts):
    for text in texts:
        tally = Counter()
        assert engine_difference(polyir.parse(text)._root, 0, tally) == ""
        assert tally["finished"], (tally, text)


# The same bits


@pytest.mark.parametrize("seeds", [range(3), pytest.param(range(3, 40), marks=long)])
def test_fuzzed_programs(seeds):
    tally = Counter()
    assert [fault for seed in seeds if (fault := try_engines(seed, tally))] == []
    assert tally["finished"] >= 2 * len(seeds)


@pytest.mark.parametrize("width", [1, *[pytest.param(n, marks=long) for n in (7, 16, 33, 64)]])
def test_integer_ops_on_extreme_values(width):
    assert_engines_agree(*integer_programs(width, widest=64))


@pytest.mark.parametrize("type_", ["f32", pytest.param("f16", marks=long)])
def test_float_ops_on_extreme_values(type_):
    assert_engines_agree(float_program(type_, widest=64, shows_bits=False))


@long
def test_index_linalg_and_vector_ops():
    assert_engines_agree(*upstream.PROGRAMS[:6], upstream.AXI)


LIBRARY = {
    1: """acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 fabs floor
        lgamma log log10 log1p log2 logb nearbyint rint round sin sinh sqrt tan tanh tgamma
        trunc""",
    2: "atan2 fdim fmax fmin fmod hypot nextafter pow remainder",
    3: "fma",
}


@long
@pytest.mark.parametrize(
    ("compiler", "type_"), [("gcc", "f32"), ("gcc", "f64"), ("clang-22", "f32")]
)
def test_the_math_library_is_called_and_not_folded(compiler, type_, monkeypatch):
    need(compiler)
    monkeypatch.setenv("CC", compiler)
    lines, declarations = [], ""
    for arity, names in LIBRARY.items():
        signature = f"({', '.join([type_] * arity)}) -> {type_}"
        for name in [each + "f" * (type_ == "f32") for each in names.split()]:
            declarations += f"func.func private @{name}{signature}\n"
            for operands in (["%x", "%y", "%x"], ["%y", "%x", "%x"], ["%t"] * 3):
                call = f"%r = func.call @{name}({', '.join(operands[:arity])}) : {signature}"
                lines.append((f"%t = arith.constant 0.7 : {type_}\n{call}", type_))
    values = ["0.0", "-0.0", "2.5", "-0.1", "1.0e30", "1.0e-40"]
    assert_engines_agree(declarations + on_all_pairs(type_, values, lines))


MULTIPLY_ADD = """func.func @f(%a: f32, %b: f32) -> (f32, f32) {
  %p = arith.mulf %a, %a : f32
  %s = arith.subf %p, %b : f32
  %t = arith.addf %a, %b : f32
  %u = arith.subf %t, %b : f32
  return %s, %u : f32, f32
}"""


def test_options_in_cc_do_not_change_the_rounding(monkeypatch):
    monkeypatch.setenv("CC", "gcc -march=native -ffast-math -ffp-contract=fast")
    a = np.float32(1 + 2**-12)
    for b in (a * a, np.float32(1e9)):
        results = on_both(polyir.parse(MULTIPLY_ADD), a, b)[:2]
        assert results == [(a * a - b).tobytes(), (a + b - b).tobytes()]


NEAR_THE_ENDS = """func.func @f(%a: index, %b: index) -> (index, index, index) {
  %sum = affine.apply affine_map<(a, b) -> (a - b + 5)>(%a, %b)
  %up = affine.apply affine_map<(a) -> (a ceildiv 7)>(%a)
  %r = affine.if affine_set<(a, b) : (a - b + 5 >= 0)>(%a, %b) -> index {
    affine.yield %a : index
  } else {
    affine.yield %b : index
  }
  return %sum, %up, %r : index, index, index
}"""


def test_affine_expressions_near_the_ends_of_an_index():
    module = polyir.parse(NEAR_THE_ENDS)
    assert on_both(module, MOST, 10, is_compiled=False)[0] == MOST - 5
    assert on_both(module, MOST - 5, 10)[1] == -(-(MOST - 5) // 7)
    assert on_both(module, -10, LEAST + 1)[2] == -10
    assert on_both(module, LEAST, 6)[:2] == ("UndefinedBehaviorError", 2)


def test_names_that_c_knows():
    names = ["main", "int", "I", "read", "exp", "errno", "polyir_arena", "own_f", "FLT_RADIX"]
    names += ["FLT_EPSILON", "DBL_DIG", "DECIMAL_DIG", "chunk", "_Bool", "CMPLX", "imaginary"]
    steps = zip(names, ["a", *names], strict=False)
    body = "".join([f"%{name} = math.exp %{last} : f32\n" for name, last in steps])
    text = f"""func.func @f(%a: f32, %ok: i1) -> f32 {{ {body}
      cf.assert %ok, "*/ \\22 %s ??/ \\0A #error"
      %r = func.call @"a\\22b"(%{names[-1]}) : (f32) -> f32
      return %r : f32 }}
    func.func @"a\\22b"(%x: f32) -> f32 {{ return %x : f32 }}"""
    module = polyir.parse(text)
    on_both(module, -9.0, True)
    assert '*/ " %s' in on_both(module, 0.0, False)[2]


# Errors

FAULTS = """memref.global constant @table : memref<4xi32> = dense<7>
func.func @f(%a: memref<?xi32>, %i: index, %j: index, %d: i32, %which: index) -> i32 {
  %local = memref.alloc() : memref<4xi32>
  %x = memref.load %a[%i] : memref<?xi32>
  affine.store %x, %local[0] : memref<4xi32>
  affine.store %d, %a[0] : memref<?xi32>
  %y = memref.load %local[%j] : memref<4xi32>
  %q = arith.divsi %y, %d : i32
  scf.index_switch %which
  case 1 {
    memref.dealloc %local : memref<4xi32>
    affine.store %q, %local[1] : memref<4xi32>
    scf.yield
  }
  case 2 {
    %t = memref.get_global @table : memref<4xi32>
    func.call @set(%t, %q) : (memref<4xi32>, i32) -> ()
    scf.yield
  }
  default { scf.yield }
  return %q : i32
}
func.func private @set(%m: memref<4xi32>, %v: i32) {
  affine.store %v, %m[1] : memref<4xi32>
  return
}"""


@pytest.mark.parametrize(
    ("arguments", "line", "message"),
    [
        ((3, 0, 1, 0), 4, "index [3] is out of bounds: the sizes are [3]"),
        ((-1, 0, 1, 0), 4, "index [-1] is out of bounds"),
        ((2**32, 0, 1, 0), 4, "index [4294967296] is out of bounds"),
        ((0, 4, 1, 0), 7, "index [4] is out of bounds: the sizes are [4]"),
        ((0, 1, 1, 0), 7, "uninitialised"),
        ((0, 0, 0, 0), 8, "division by zero"),
        ((1, 0, -1, 0), 8, "overflows"),
        ((0, 0, 1, 1), 12, "freed"),
        ((0, 0, 1, 2), 24, "constant"),
    ],
)
def test_undefined_behaviour_is_reported_at_its_line(arguments, line, message):
    module, array = polyir.parse(FAULTS), np.array([6, -(2**31), 0], np.int32)
    is_compiled = message != "uninitialised"  # Only the interpreter returns poison.
    kind, place, text = on_both(module, array, *arguments, is_compiled=is_compiled)
    assert (kind, place) == ("UndefinedBehaviorError", line)
    assert message in text
    with pytest.raises(polyir.UndefinedBehaviorError):
        polyir.run(module, "f", array, *arguments, engine="native")
    assert array[0] == 6


def test_uninitialised_elements_may_be_moved_and_computed_on_if_nothing_depends_on_them():
    text = """func.func @f(%x: i32) -> i32 {
      %window = memref.alloca() : memref<3xi32>
      affine.for %i = 0 to 3 {
        affine.for %k = 0 to 2 {
          %next = affine.load %window[%k + 1] : memref<3xi32>
          %sum = arith.addi %next, %x : i32
          affine.store %sum, %window[%k] : memref<3xi32>
        }
        affine.store %x, %window[2] : memref<3xi32>
      }
      %oldest = affine.load %window[0] : memref<3xi32>
      return %oldest : i32
    }"""
    on_both(polyir.parse(text), 5)
    assert polyir.run(text, "f", 5) == 15
    kind, line, _ = on_both(polyir.parse(text.replace("0 to 3", "0 to 2")), 5, is_compiled=False)
    assert (kind, line) == ("UndefinedBehaviorError", 5)


def test_a_row_outside_its_vector():
    module = polyir.parse("""!v = vector<2x3xi32> func.func @f(%v: !v, %i: index, %j: index) -> !v {
      %row = vector.extract %v[%i] : vector<3xi32> from vector<2x3xi32>
      %r = vector.insert %row, %v[%j] : vector<3xi32> into vector<2x3xi32>
      return %r : vector<2x3xi32>
    }""")
    vector = np.arange(6, dtype=np.int32).reshape(2, 3)
    assert on_both(module, vector, 1, 0)[0] == vector[[1, 1]].tobytes()
    assert on_both(module, vector, 2, 0)[:2] == ("UndefinedBehaviorError", 2)
    assert on_both(module, vector, 0, -5)[:2] == ("UndefinedBehaviorError", 3)


def test_a_view_of_freed_memory():
    module = polyir.parse("""func.func @f() {
      %a = memref.alloc() : memref<4xi32>
      memref.dealloc %a : memref<4xi32>
      %v = memref.subview %a[0][2][1] : memref<4xi32> to memref<2xi32>
      return
    }""")
    assert on_both(module, is_compiled=False)[:2] == ("UndefinedBehaviorError", 4)


def test_poison_is_left_to_the_interpreter():
    module = polyir.parse("""func.func @f(%a: memref<4xi32>, %x: i32, %use: i1) -> i32 {
      %p = arith.shli %x, %x : i32
      %r = arith.select %use, %p, %x : i32
      %i = arith.index_cast %r : i32 to index
      %ok = arith.cmpi ult, %r, %x : i32
      scf.if %ok { memref.store %x, %a[%i] : memref<4xi32> }
      return %r : i32
    }""")
    array = np.zeros(4, np.int32)
    assert on_both(module, array, 40, False)[0] == 40
    assert on_both(module, array, 40, True, is_compiled=False)[:2] == ("UndefinedBehaviorError", 6)


ECHO = """#lane = affine_map<(i) -> (i mod 2)>
func.func @f(%in: !dataflow.stream<TYPE, 2>, %out: tensor<2x!dataflow.stream<TYPE, 2>>) {
  affine.for %i = 0 to 5000 {
    %x = dataflow.stream_read %in : (!dataflow.stream<TYPE, 2>) -> TYPE
    dataflow.stream_write %in, %x : !dataflow.stream<TYPE, 2>, TYPE
    dataflow.aofs_write %out[%i], %x {map = #lane} : tensor<2x!dataflow.stream<TYPE, 2>>, TYPE
  }
  return
}"""


@pytest.mark.parametrize("type_", ["i7", *[pytest.param(t, marks=long) for t in ("i1", "f32")]])
def test_stream_arguments_are_fed_beyond_their_period(type_):
    assert_engines_agree(ECHO.replace("TYPE", type_))


def test_a_compiled_check_sees_streams_and_the_end_of_given_inputs():
    text = ECHO.replace("TYPE", "i8")
    other = check_by_running(text, text.replace("i mod 2", "(i + 1) mod 2"), engine="native")
    assert "what is written to %out[0]" in other.message
    short = [np.arange(4999).astype(np.int8), np.zeros((2, 0), np.int8)]
    report = check_by_running(text, text, engine="native", inputs=short)
    assert report.verdict == "unknown"
    assert "more items than the inputs give" in report.message


def test_a_stream_that_runs_dry_within_a_block():
    module = polyir.parse("""func.func @f(%a: memref<3xi16>, %n: index) {
      %s = allo.stream_construct() : !allo.stream<memref<3xi16>, 2>
      affine.for %i = 0 to %n {
        allo.stream_put(%s, [], %a) : !allo.stream<memref<3xi16>, 2> contains memref<3xi16>
      }
      %b = allo.stream_get(%s, []) : !allo.stream<memref<3xi16>, 2> -> memref<3xi16>
      %x = affine.load %b[2] : memref<3xi16>
      affine.store %x, %a[0] : memref<3xi16>
      return
    }""")
    array = np.array([1, 2, 3], np.int16)
    assert on_both(module, array, 20)[1] == array[[2, 1, 2]].tobytes()
    assert on_both(module, array, 0)[:2] == ("ExecutionError", 6)


ENDLESS = """func.func @f(%go: i1) {
  scf.while : () -> () {
    scf.condition(%go)
  } do {
    scf.yield
  }
  return
}"""


@pytest.mark.parametrize("engine", ["auto", "native"])
def test_an_endless_loop_ends_with_its_steps(engine):
    with pytest.raises(polyir.StepLimitError) as caught:
        polyir.run(ENDLESS, "f", True, max_steps=10**7, engine=engine)
    assert caught.value.line == 2
    assert "10,000,000 steps" in caught.value.message


def test_an_empty_array_takes_no_time_to_fill(monkeypatch):
    monkeypatch.setattr(building, "_LEVELS", ())  # An optimiser would drop the empty loops.
    text = """func.func @f(%n: index, %m: index, %x: f32) {
      %a = memref.alloc(%n, %m) : memref<?x?xf32>
      linalg.fill ins(%x : f32) outs(%a : memref<?x?xf32>)
      return
    }"""
    assert polyir.run(text, "f", 2**60, 0, 1.0, engine="native") is None


def is_running(process):
    state = subprocess.run(["ps", "-o", "stat=", "-p", process], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


def wait_until(condition):
    while not (found := condition()):  # pytest's own time limit ends this.
        time.sleep(0.05)
    return found


@long
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_the_program_ends_with_python(how, cache):
    need("ps", "pgrep")
    code = f"import polyir; polyir.run({ENDLESS!r}, 'f', True, max_steps=2**62, engine='native')"
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE) as python:
        try:
            search = ["pgrep", "-P", str(python.pid), "-f", f"^{cache}"]
            child = wait_until(lambda: subprocess.run(search, capture_output=True).stdout)
            python.send_signal(how)
            assert (b"KeyboardInterrupt" in python.stderr.read()) == (how == signal.SIGINT)
        finally:
            python.kill()
    wait_until(lambda: not is_running(child.decode().strip()))


# The choice of an engine

SUM = """func.func @f(%n: index) -> index {
  %zero = arith.constant 0 : index
  %r = affine.for %i = 0 to %n iter_args(%s = %zero) -> index {
    %t = arith.addi %s, %i : index
    affine.yield %t : index
  }
  return %r : index
}"""
LARGE = 400_000


def total(n, engine="native", text=SUM):
    return polyir.run(text, "f", n, engine=engine) == n * (n - 1) // 2


def test_only_large_work_is_compiled(builds):
    assert total(100, "auto")
    assert total(LARGE, "interpreter")
    assert builds() == 0
    assert total(10**8, "auto")
    assert builds() == 1


def test_a_run_that_turns_out_large_starts_afresh(builds):
    text = """memref.global @count : memref<i32> = dense<5>
    func.func @f(%a: memref<2xi32>, %n: index) -> i32 {
      %g = memref.get_global @count : memref<i32>
      %x = affine.load %a[0] : memref<2xi32>
      %y = affine.load %g[] : memref<i32>
      %z = arith.addi %x, %y : i32
      affine.store %z, %a[0] : memref<2xi32>
      affine.store %z, %g[] : memref<i32>
      affine.for %i = 0 to %n { affine.store %z, %a[1] : memref<2xi32> }
      return %y : i32
    }"""
    array = np.ones(2, np.int32)
    assert polyir.run(text, "f", array, 10**7) == 5
    assert (list(array), builds()) == ([6, 6], 1)


def test_an_unknown_engine():
    with pytest.raises(polyir.PolyirError, match="the engines are auto, interpreter, native"):
        total(3, "jit")


@pytest.mark.parametrize(
    ("compiler", "message"),
    [
        ("", "there is no C compiler on PATH"),
        ("absent -O2", "CC is 'absent -O2', which is no program"),
        ("it's", "which is no program"),
    ],
)
def test_without_a_compiler(compiler, message, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("CC", compiler)
    assert total(LARGE, "auto")
    (tmp_path / "sum.mlir").write_text(SUM)
    assert main(["run", str(tmp_path / "sum.mlir"), "f", "4", "--engine", "native"]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("action", "message"),
    [
        ("echo 'run.c:1: error: no'; exit 1", "failed: run.c:1: error: no"),
        ("exit 0", "it cannot be compiled"),
        ('printf \'#!/bin/sh\\nkill -s SEGV $$\' > "$out"; chmod +x "$out"', "with signal 11"),
        ('printf \'#!/bin/sh\\necho short\' > "$out"; chmod +x "$out"', "with status 0"),
        ('echo nonsense > "$out"', "cannot start"),
    ],
)
def test_a_broken_compiler_or_a_crash(action, message, tmp_path, monkeypatch, cache):
    find_output = 'while [ "$1" != -o ]; do shift; done; out=$2; ulimit -c 0'
    monkeypatch.setenv("CC", script(tmp_path / "cc", f"{find_output}\n{action}"))
    assert total(LARGE, "auto")
    with pytest.raises(polyir.ExecutionError, match=message):
        total(4)
    if "compiled" not in message:
        assert message in engine_difference(polyir.parse(SUM)._root)


def test_what_cannot_be_compiled_is_named():
    text = """func.func @f(%n: index) -> index {
      %r = func.call @f(%n) : (index) -> index
      return %r : index
    }"""
    with pytest.raises(
        polyir.ExecutionError, match=r"cannot compile 'func.call'.*recurse"
    ) as caught:
        polyir.run(text, "f", 1, engine="native")
    assert caught.value.line == 2


# The cache


def test_a_build_is_kept_for_its_source_and_compiler(builds, cache, monkeypatch):
    assert total(4)
    assert total(5)
    assert builds() == 1
    assert cache.stat().st_mode & 0o777 == cache.parent.stat().st_mode & 0o777 == 0o700
    assert polyir.run(SUM.replace("addi", "subi"), "f", 4, engine="native") == -6
    monkeypatch.setenv("CC", os.environ["CC"] + " -g")
    assert total(4)
    assert builds() == len(list(cache.iterdir())) == 3


def test_a_damaged_or_removed_program_is_built_again(builds, cache):
    module = polyir.parse(SUM)
    assert total(4, text=module)
    shutil.rmtree(cache)
    assert total(4, text=module)
    for damage in (lambda p: p.write_bytes(p.read_bytes()[:2000]), lambda p: p.chmod(0o600)):
        (program,) = cache.iterdir()
        damage(program)
        assert on_both(polyir.parse(SUM), 4)[0] == 6
    assert builds() == 4


@pytest.mark.parametrize("level", [0, 1])
def test_a_cache_that_others_can_write_to_is_not_used(level, cache):
    cache.mkdir(0o700, parents=True)
    cache.parent.chmod(0o700)
    (cache, cache.parent)[level].chmod(0o777)
    assert total(4)
    assert not list(cache.iterdir())


def test_the_cache_forgets_old_programs_and_killed_builds(cache, monkeypatch):
    monkeypatch.setattr(building, "_KEPT", 2)
    cache.parent.mkdir(0o700, parents=True)
    cache.mkdir(0o700)
    for age, name in enumerate(["recent", "old", "older", ".killed"], 1):
        (cache / name).mkdir() if name[0] == "." else (cache / name).touch()
        os.utime(cache / name, (1000 - age, 1000 - age))
    (cache / ".busy").mkdir()
    assert total(4)
    assert sorted(each.name for each in cache.iterdir() if "-" not in each.name) == [
        ".busy",
        "recent",
    ]


@long
def test_processes_may_build_the_same_program_at_once(cache):
    code = f"import polyir; print(polyir.run({SUM!r}, 'f', 5, engine='native'))"
    command = [sys.executable, "-c", code]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
    assert [each.communicate()[0] for each in processes] == [b"10\n"] * 3
    assert not list(cache.glob(".*"))


# Arrays, kernels and checks

SHIFT = """func.func @f(%a: memref<?xi32>, %b: memref<?xi32>, %n: index) {
  affine.for %i = 0 to %n {
    %x = affine.load %a[%i] : memref<?xi32>
    %y = arith.addi %x, %x : i32
    affine.store %y, %b[%i] : memref<?xi32>
  }
  return
}"""


@pytest.mark.parametrize("size", [8, 3000])
@pytest.mark.parametrize(("source", "target"), [(0, 1), (2, 0), (0, 0)])
def test_overlapping_arrays(size, source, target):
    array = np.arange(1, size + 3, dtype=np.int32)
    expected = array.copy()
    for i in range(size):
        expected[target + i : target + i + 1] = expected[source + i : source + i + 1] * 2
    views = array[source : source + size], array[target : target + size]
    polyir.run(SHIFT, "f", *views, size, engine="native")
    assert np.array_equal(array, expected)


def test_strided_and_read_only_arrays():
    source, target = np.arange(4000, dtype=np.int32), np.zeros(6000, np.int32)
    source.flags.writeable = False
    polyir.run(SHIFT, "f", source[::-2], target[::3], 2000, engine="native")
    assert np.array_equal(target[::3], 2 * source[::-2])
    assert not target[1::3].any()
    with pytest.raises(polyir.ExecutionError, match="read-only"):
        polyir.run(SHIFT, "f", target, source, 2000, engine="native")


def test_a_large_kernel_call_is_compiled(builds):
    @hls.kernel
    def gemm(a: hls.float32[96, 96], b: hls.float32[96, 96], c: hls.float32[96, 96]):
        for i in range(96):
            for k in range(96):
                for j in range(96):
                    c[i, j] += a[i, k] * b[k, j]

    a, b = np.random.default_rng(0).standard_normal((2, 96, 96), np.float32)
    c, expected = np.zeros((2, 96, 96), np.float32)
    for _ in range(2):
        gemm(a, b, c)
        for k in range(96):
            expected += np.outer(a[:, k], b[k])
    assert (c.tobytes(), builds()) == (expected.tobytes(), 1)


def test_check_tells_same_from_different():
    for other, verdict in (
        (SHIFT.replace("%y", "%z"), "same"),
        (SHIFT.replace("addi", "muli"), "different"),
    ):
        assert check_by_running(SHIFT, other, engine="native", trials=12).verdict == verdict
