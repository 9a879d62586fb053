"""The fast paths of the passes, the reader and the printer, each against the general path."""

import os
import random
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import kernels
import polyir
from polyir.simplify import apart, context
from polyir.simplify.lift_arrays.filling import Filling
from polyir.simplify.options import Options
from polyir.simplify.simplify_affine import rewrite
from polyir.testing.generator import numbered_program
from polyir.text import printer
from polyir.text.lexical import VALUE, value_end
from support.running import cli, optimized

# Compiled code calls its own functions directly, so nothing can stand in for them.
interpreted = pytest.mark.skipif(
    not printer.__file__.endswith(".py"), reason="needs the pure build"
)
PROGRAMS = [kernels.module(6, seed=1), *[numbered_program(0, k) for k in range(12)]]


@given(st.text("%#aZ09_$.-, é", max_size=6))
def test_a_name_ends_where_its_pattern_does(tail):
    found = VALUE.match("%" + tail)
    assert value_end("%" + tail, 0, 1 + len(tail)) == (found.end() if found else -1)


@interpreted
def test_the_general_paths_give_the_same_text(monkeypatch):
    fast = [optimized(text, passes) for text in PROGRAMS for passes in (None, "all")]
    monkeypatch.setattr(rewrite._MapSimplifier, "_simplify_sums", lambda *_: False)
    monkeypatch.setattr(printer.Printer, "_rename_in_line", lambda *_: False)
    never = property(lambda _: False, lambda *_: None)
    monkeypatch.setattr(context.PassContext, "is_settled", never, raising=False)
    assert [optimized(text, passes) for text in PROGRAMS for passes in (None, "all")] == fast


def filling_nest(rng, value):
    """A nest that stores one value. It may miss elements, repeat them, or leave the array."""
    row, column = rng.choice([("%i", "%j"), ("3 - %i", "%j"), ("%j floordiv 2", "%i"), ("1", "%k")])
    return f"""
      affine.for %i = {rng.choice([0, 0, 1])} to {rng.choice([4, 4, 4, 5, 0])} {{
        affine.for %j = 0 to 6 step {rng.choice([1, 1, 2])} {{
          %k = affine.apply affine_map<(i, j) -> (j - i + {rng.choice([3, 2])})>(%i, %j)
          affine.store {value}, %t[{row}, {column}] : memref<4x6xi32>
        }}
      }}"""


def test_nests_that_store_one_constant_fill_alike(monkeypatch):
    rng = random.Random(0)
    texts = [
        f"""func.func @f(%n: index) -> i32 {{
          %a = arith.constant 1 : i32
          %b = arith.constant 2 : i32
          %t = memref.alloca() : memref<4x6xi32>{filling_nest(rng, "%a")}{filling_nest(rng, "%b")}
          %x = memref.load %t[%n, %n] : memref<4x6xi32>
          return %x : i32
        }}"""
        for _ in range(150)
    ]
    taken, fill = [], Filling._fill_alike
    monkeypatch.setattr(Filling, "_fill_alike", lambda *a: taken.append(fill(*a)) or taken[-1])
    fast = [optimized(text, "lift-arrays") for text in texts]
    monkeypatch.setattr(Filling, "_fill_alike", lambda *_: False)
    assert [optimized(text, "lift-arrays") for text in texts] == fast
    assert sum(taken) > 50
    assert 5 < sum("memref.global" in text for text in fast) < 145


@interpreted
def test_all_passes_draw_on_one_allowance_for_an_op(monkeypatch):
    module = polyir.parse("func.func @f() { return }\nfunc.func @g() { return }")
    first, second = module._root.entry().ops()
    passes, times = context.PassContext(module._root, Options(timeout=10.0)), [0, 4, 5, 8, 9]
    monkeypatch.setattr(context, "monotonic", lambda: float(times.pop(0)))
    deadlines = []
    for op in (first, second, first, None, first):
        passes.work_on(op)
        deadlines.append(passes.solver.deadline)
    assert deadlines == [10, 4 + 10, 5 + 6, 8 + 10, 9 + 3]


def guarded(name, bound, extra=""):
    return f"""  func.func {name}(%a: memref<{bound}xi32>, %v: i32, %n: index) {{
    affine.for %i = 0 to {bound} {{  // a comment
      %j = affine.apply #map(%i)
      affine.if #set(%j)[%n] {{
        affine.store %v, %a[%i] : memref<{bound}xi32>
      }}
    }}{extra}
    return
  }}
"""


TABLE = """
    %t = memref.alloca() : memref<1xi32>
    %c = arith.constant 7 : i32
    affine.store %c, %t[0] : memref<1xi32>
    %x = memref.load %t[%n] : memref<1xi32>
    affine.store %x, %a[0] : memref<{}xi32>"""
CALL = "\n    func.call @callee(%a, %v, %n) : (memref<4xi32>, i32, index) -> ()"
MIXED = (
    "#map = affine_map<(d0) -> (d0 + 1)>\n#set = affine_set<(d0)[s0] : (d0 >= 0, s0 - d0 >= 0)>\n"
    + "module {\n"
    + "".join(guarded(f"@f{k}", 10 + k, TABLE.format(10 + k) * (k % 5 == 0)) for k in range(12))
    + guarded("private @callee", 4)
    + guarded("@caller", 4, CALL)
    + guarded("private @twin", 11)
    + "}\n"
)


@pytest.mark.parametrize("passes", ["simplify-if,merge-if", "all"])
@pytest.mark.parametrize("text", [MIXED, f"{MIXED}// -----\n{PROGRAMS[0]}"], ids=["one", "chunks"])
def test_jobs_share_one_file_and_change_nothing(text, passes):
    def outcome(*flags):
        done = cli("opt", "-", "--passes", passes, "--explain", "--stats", *flags, stdin=text)
        return done.returncode, done.stdout, done.stderr[: done.stderr.rindex(" in ")]

    alone = outcome()
    assert alone[0] == 0
    assert ("memref.global" if passes == "all" else "#set1") in alone[1]
    assert outcome("--jobs", "2") == alone


def test_jobs_redirect_a_taken_address_of_a_removed_twin():
    address = """
    %f = func.constant @twin : (memref<4xi32>, i32, index) -> ()
    func.call_indirect %f(%b, %v, %n) : (memref<4xi32>, i32, index) -> ()"""
    text = MIXED[: MIXED.index("module {")] + "".join(
        [guarded("private @first", 4), guarded("private @twin", 4)]
        + [guarded("@user", 5, address).replace("%v: i32", "%b: memref<4xi32>, %v: i32")]
        + [guarded("@one", 6), guarded("@other", 7)]
    )
    alone, shared = [cli("opt", "-", "--passes", "all", "--jobs", n, stdin=text) for n in "12"]
    assert "func.constant @first" in alone.stdout
    assert shared.stdout == alone.stdout


def test_a_share_does_not_find_the_table_of_an_earlier_one():
    root = polyir.parse(MIXED)._root
    outcomes = [apart.finish_apart(root, [k], ["lift-arrays"], Options()) for k in (5, 0, 1)]
    assert [each is None for each in outcomes] == [True, True, False]


def test_deep_expressions_are_freed_without_harm():
    """Python's debugging allocator ends the process if compiled code writes outside an object."""
    script = (
        "from polyir.affine.expr import MOD, combine, constant, variable\n"
        "e = variable('i')\n"
        "for k in range(150): e = combine(MOD, e.shifted(1), constant(999 - k))\n"
        "del e"
    )
    command = [sys.executable, "-P", "-c", script]
    assert subprocess.run(command, env=os.environ | {"PYTHONMALLOC": "debug"}).returncode == 0
