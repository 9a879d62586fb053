"""split-loops on `scf.for`, `scf.if` and selects, and the two things that it promises not to do."""

import random
import re

import numpy as np
import pytest

import polyir
from support.running import optimized, remarks

PASSES = "simplify-if,split-loops,merge-if"
ARRAY = "memref<2xindex>"
GUARD = re.compile(r"^.*\b(?:affine\.if|scf\.if|arith\.select)\b", re.MULTILINE)
TICK = """
%old_# = memref.load %count[] : memref<index>
%new_# = arith.addi %old_#, %tick : index
memref.store %new_#, %count[] : memref<index>
"""
SETS = [
    "i - 2 >= 0",
    "i - n == 0",
    "n - 3 * i >= 0",
    "2 * i - n - j >= 0",
    "n - 2 >= 0",
    "n - 2 >= 0, i - 1 >= 0",
    "j - 1 >= 0",
    "i mod 2 == 0",
    "(i + n) mod 3 == 0",
    "(i + j) mod 2 == 0, n >= 0",
]
PREDICATES = ["slt", "sle", "sgt", "sge", "eq", "ne", "ult", "uge"]


def function(body):
    """`%a` gets a hash of all that `update` is given, so that order matters."""
    numbers = "".join(f"%c{k} = arith.constant {k} : index\n" for k in range(8))
    arguments = f"%a: {ARRAY}, %count: memref<index>, %n: index, %m: index"
    return f"func.func @f({arguments}) {{\n{numbers}{body}\nreturn\n}}\n"


def update(name, value, cell=0):
    return f"""
%{name}0 = affine.load %a[{cell}] : {ARRAY}
%{name}1 = arith.muli %{name}0, %c7 : index
%{name}2 = arith.addi %{name}1, {value} : index
affine.store %{name}2, %a[{cell}] : {ARRAY}
"""


def random_header(rng, variable, is_affine, ends):
    start, end, step = rng.choice([0, 0, 1, "%m"]), rng.choice(ends), rng.choice([1, 1, 2, 3])
    if is_affine:
        end = f"affine_map<(d0) -> (d0)>({end})" if end == "%j" else end
        return f"affine.for {variable} = {start} to {end} step {step}"
    start, end, step = [f"%c{k}" if isinstance(k, int) else k for k in (start, end, step)]
    return f"scf.for {variable} = {start} to {end} step {step}"


def random_comparison(rng, name):
    left = rng.choice(["%i", "%i", "%i", "%j", "%n"])
    kind = rng.choice(["addi", "subi", "muli", "remsi", "remui", "divsi"])
    right = rng.choice(["%c0", "%c1", "%c3", "%n", "%j", f"%{name}_square"])
    compared = rng.choice([left, f"%{name}_term"])
    return f"""
%{name}_square = arith.muli %m, %m : index
%{name}_term = arith.{kind} {left}, %c{rng.choice([2, 3])} : index
%{name} = arith.cmpi {rng.choice(PREDICATES)}, {compared}, {right} : index
"""


def random_guard(rng, name, is_affine, inner=""):
    body = update(f"{name}_then", "%i") + inner
    if is_affine and rng.random() < 0.5:
        return f"affine.if affine_set<(i, j)[n] : ({rng.choice(SETS)})>(%i, %j)[%n] {{{body}}}\n"
    text, test = random_comparison(rng, name), f"%{name}"
    if rng.random() < 0.2:
        text += random_comparison(rng, f"{name}_other")
        text += f"{test}_both = arith.{rng.choice(['andi', 'ori'])} {test}, {test}_other : i1\n"
        test += "_both"
    if rng.random() < 0.25:
        text += f"%{name}_picked = arith.select {test}, %i, %c5 : index"
        return text + update(f"{name}_then", f"%{name}_picked")
    return f"{text}scf.if {test} {{{body}}}\n"


def random_nest(seed, attributes=("", "")):
    rng = random.Random(seed)
    is_affine = rng.random() < 0.6
    outer = random_header(rng, "%j", is_affine, [3, 4, "%m"])
    inner = random_header(rng, "%i", is_affine, [6, 7, "%n", "%j"])
    nested = random_guard(rng, "h", is_affine) if rng.random() < 0.25 else ""
    body = random_guard(rng, "g", is_affine, nested)
    body += update("always", "%j", 1) if rng.random() < 0.7 else ""
    return function(f"{outer} {{\n{inner} {{\n{body}}} {attributes[1]}\n}} {attributes[0]}")


def counting(text):
    """Return the program with an increment of `%count` before each guard."""
    text = GUARD.sub(lambda line: TICK.replace("#", str(line.start())) + line[0], text)
    return polyir.parse(text.replace("{\n", "{\n%tick = arith.constant 1 : index\n", 1))


def outcome(module, n, m):
    hashes, count = np.ones(2, np.int64), np.zeros((), np.int64)
    polyir.run(module, "f", hashes, count, n, m, engine="interpreter")
    return list(hashes), int(count)


def evaluations_saved(seed, **options):
    text = random_nest(seed)
    before, after, saved = counting(text), counting(optimized(text, PASSES, **options)), 0
    for n in (-4, -1, 0, 1, 2, 3, 8):
        for m in (-2, 0, 1, 5):
            (expected, old), (found, new) = outcome(before, n, m), outcome(after, n, m)
            assert found == expected, (seed, n, m)
            assert new <= old, (seed, n, m)
            saved += old - new
    return saved


@pytest.mark.parametrize(
    "seeds", [range(12), pytest.param(range(12, 120), marks=pytest.mark.long)], ids=["few", "many"]
)
def test_no_input_has_more_guard_evaluations(seeds):
    saved = [evaluations_saved(seed, max_growth=(8, 2, 3)[seed % 3]) for seed in seeds]
    assert np.count_nonzero(saved) > len(seeds) // 2


@pytest.mark.parametrize("attributes", [("", "{pipeline_ii = 1}"), ("{pipeline_ii = 1}", "")])
def test_a_pipelined_loop_is_copied_only_on_request(attributes):
    texts = [random_nest(seed, attributes) for seed in range(10)]
    assert max(optimized(text, "all").count("pipeline_ii") for text in texts) == 1
    copies = (optimized(text, PASSES, split_pipelined=True).count("pipeline_ii") for text in texts)
    assert any(count > 1 for count in copies)


def invariant_cut(outer, value, predicate="slt"):
    """Return a loop that compares its variable with `%t`, within what `outer` opens."""
    body = f"""
%fine = arith.cmpi sgt, %m, %c0 : index
{outer}
{value}
%test = arith.cmpi {predicate}, %i, %t : index
scf.if %test {{{update("then", "%i")}}}
{update("always", "%i", 1)}"""
    return function(body + "}" * outer.count("{"))


QUOTIENT = "%t = arith.divsi %n, %m : index"
AFFINE_QUOTIENT = "%t = affine.min affine_map<()[n, m] -> (n floordiv m, 4)>()[%n, %m]"
SQUARE = "%t = arith.muli %n, %n overflow<nsw> : index"
UNDEFINED_AT_TIMES = [
    QUOTIENT,
    AFFINE_QUOTIENT,
    SQUARE,
    "%t = affine.min affine_map<()[n] -> (4 * n, 5)>()[%n]",
    "%z = affine.min affine_map<() -> (3, 0)>()\n%t = arith.divsi %n, %z : index",
]


@pytest.mark.parametrize("value", UNDEFINED_AT_TIMES)
@pytest.mark.parametrize(
    "outer",
    [
        "affine.for %i = 0 to %m {",
        "scf.for %i = %c0 to %m step %c1 {",
        "scf.if %fine { affine.for %i = 0 to 6 {",
    ],
)
def test_what_may_be_undefined_is_not_computed_where_it_was_not(outer, value):
    output = optimized(invariant_cut(outer, value, "sle"), "split-loops")
    assert outcome(polyir.parse(output), -(2**62), 0) == ([1, 1], 0)


@pytest.mark.parametrize("value", [QUOTIENT, AFFINE_QUOTIENT, SQUARE])
def test_it_is_hoisted_if_it_was_sure_to_be_computed(value):
    text = invariant_cut("affine.for %i = 0 to 6 {", value)
    output = optimized(text, "split-loops")
    assert not GUARD.search(output)
    assert outcome(polyir.parse(output), 2, 1) == outcome(polyir.parse(text), 2, 1)


@pytest.mark.parametrize("value", [QUOTIENT, AFFINE_QUOTIENT, SQUARE])
def test_it_stays_behind_an_assertion(value):
    text = invariant_cut('affine.for %i = 0 to 6 { cf.assert %fine, "m is positive"', value)
    assert optimized(text, "split-loops") == text
    assert re.search("may be (undefined|poison)", remarks(text, "split-loops")[0])


@pytest.mark.parametrize("predicate", PREDICATES)
@pytest.mark.parametrize("step", [1, 3])
def test_a_narrow_loop_is_cut_right_at_the_ends_of_its_type(predicate, step):
    text = function(f"""
%start = arith.constant 118 : i8
%end = arith.constant 127 : i8
%step = arith.constant {step} : i8
%limit = arith.index_cast %n : index to i8
scf.for %i = %start to %end step %step : i8 {{
  %test = arith.cmpi {predicate}, %i, %limit : i8
  %wide = arith.index_cast %i : i8 to index
  scf.if %test {{{update("then", "%wide")}}}
}}""")
    before, after = polyir.parse(text), polyir.parse(optimized(text, "split-loops"))
    for n in (-128, -127, -1, 0, 117, 118, 119, 121, 126, 127):
        assert outcome(after, n, 0) == outcome(before, n, 0)


@pytest.mark.parametrize("flag", ["", "exact"])
def test_an_argument_that_a_call_may_poison_does_not_become_a_bound(flag):
    callee = function(f"""
%wanted = arith.cmpi eq, %m, %c0 : index
affine.for %i = 0 to 6 {{
  %test = arith.cmpi slt, %i, %n : index
  %picked = arith.select %test, %i, %c0 : index
  scf.if %wanted {{{update("then", "%picked")}}}
  {update("always", "%i", 1)}
}}""")
    text = callee.replace("@f", "private @g") + function(f"""
%half = arith.divsi %n, %c2 {flag} : index
%rest = arith.remsi %n, %c2 : index
func.call @g(%a, %count, %half, %rest) : ({ARRAY}, memref<index>, index, index) -> ()""")
    output = optimized(text, "split-loops")
    for n in (3, 4):
        assert outcome(polyir.parse(output), n, 0) == outcome(polyir.parse(text), n, 0)
    assert flag or "arith.select" not in output
