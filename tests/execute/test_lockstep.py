"""`check` follows both programs through every iteration, before it tries a proof."""

import os
import random
import warnings
from collections import Counter

import pytest

import kernels
import polyir
from polyir.compare.check.checker import Checker
from polyir.compare.check.runs import Settings
from polyir.testing.generator import numbered_program
from polyir.testing.mutations import with_slip
from support.running import check_by_running, optimized

PROGRAMS = int(os.environ.get("POLYIR_MUTANTS", "60")) // 5


def is_enumerated(first, second, noalias=False):
    """Whether every entry point that differs is in lockstep."""
    modules = polyir.parse(first), polyir.parse(second)
    checker = Checker((modules[0]._root, modules[1]._root), Settings(False, (), 0, 1, 1), None)
    changed = checker.entry_points()[0]
    return bool(changed) and checker.enumerated(changed, noalias) == changed


def function(body):
    arguments = "%a: memref<64xi32>, %b: memref<64xi32>, %v: i32, %n: index"
    return f"func.func @f({arguments}) {{\n{body}\nreturn\n}}\n"


def loop(*body, bounds="0 to 8", name="i"):
    return "\n".join([f"affine.for %{name} = {bounds} {{", *body, "}"])


def guard(condition, *body, otherwise=""):
    operands = "(i, j)" if "j" in condition else "(i)"
    applied = operands.replace("i", "%i").replace("j", "%j")
    header = f"affine.if affine_set<{operands} : ({condition})>{applied} {{"
    return "\n".join([header, *body, f"}} else {{\n{otherwise}\n}}" if otherwise else "}"])


def store(index="%i", array="a", value="%v"):
    return f"affine.store {value}, %{array}[{index}] : memref<64xi32>"


def chosen(condition):
    return f"""%x = affine.load %b[%i] : memref<64xi32>
    %r = affine.if affine_set<(i) : ({condition})>(%i) -> i32 {{
      affine.yield %v : i32
    }} else {{
      affine.yield %x : i32
    }}
    {store(value="%r")}"""


def summed(body, bounds="0 to 8"):
    return f"""%r = affine.for %i = {bounds} iter_args(%s = %v) -> i32 {{
      {body}
      affine.yield %t : i32
    }}
    {store("0", value="%r")}"""


A, B = store(), store(array="b")
LOAD = "%x = affine.load %b[%i] : memref<64xi32>"
TRIANGLE = "0 to affine_map<(i) -> (i)>(%i)"
HUGE = "%k = affine.apply affine_map<(i) -> (i * 4611686018427387904)>(%i)"
ALIKE = {
    "a guard that always holds": (loop(guard("i >= 0", A)), loop(A)),
    "a guard that never holds": (loop(guard("i - 8 >= 0", A), B), loop(B)),
    "a step": (
        loop(guard("i mod 2 == 0", A), bounds="0 to 8 step 2"),
        loop(A, bounds="0 to 7 step 2"),
    ),
    "rounding up": (loop(guard("(i - 9) ceildiv 4 + 1 >= 0", A)), loop(guard("i - 2 >= 0", A))),
    "merged guards": (
        loop(guard("i - 4 >= 0", A), guard("3 - i >= 0", B), guard("i * 2 - 7 >= 0", B)),
        loop(guard("i - 4 >= 0", A, B, otherwise=B)),
    ),
    "a triangle": (
        loop(loop(guard("i - j - 1 >= 0", A), bounds=TRIANGLE, name="j")),
        loop(loop(A, bounds=TRIANGLE, name="j")),
    ),
    "a loop that is left empty": (loop(guard("-i - 1 >= 0", A)) + "\n" + store("0"), store("0")),
    "subscripts": (loop(store("%i mod 8")), loop(A)),
    "a decided result": (loop(chosen("i >= 0")), loop(LOAD, A)),
    "an unknown bound outside": (
        loop(loop(guard("i >= 0", A)), bounds="0 to %n", name="o"),
        loop(loop(A), bounds="0 to %n", name="o"),
    ),
    "stores to other elements": (loop(A, store("%i + 1")), loop(store("%i + 1"), A)),
    "a hoisted product": (
        loop("%x = arith.muli %v, %v : i32", store(value="%x")),
        "%x = arith.muli %v, %v : i32\n" + loop(store(value="%x")),
    ),
}
UNLIKE = {
    "one iteration": (loop(guard("i - 1 >= 0", A)), loop(A)),
    "the last iteration": (loop(A), loop(A, bounds="0 to 7")),
    "one trip for many": (loop(store("0"), bounds="0 to 1"), loop(store("0"))),
    "the diagonal": (
        loop(loop(guard("i - j >= 0", store("%j")), name="j")),
        loop(loop(store("%j"), bounds=TRIANGLE, name="j")),
    ),
    "an equality": (loop(guard("i - 6 == 0", A)), loop(guard("i - 6 >= 0", A))),
    "the branches": (loop(guard("i == 0", A, otherwise=B)), loop(guard("i == 0", B, otherwise=A))),
    "the order": (
        loop(guard("i - 3 >= 0", A), guard("3 - i >= 0", B)),
        loop(guard("3 - i >= 0", B), guard("i - 3 >= 0", A)),
    ),
    "stores that meet once": (
        loop(LOAD, A, store("3", value="%x")),
        loop(LOAD, store("3", value="%x"), A),
    ),
    "a load and a store": (loop(LOAD, B, store(value="%x")), loop(B, LOAD, store(value="%x"))),
    "arrays that may overlap": (loop(A, B), loop(B, A)),
    "a subscript": (loop(store("%i mod 7")), loop(A)),
    "the array": (loop(A), loop(B)),
    "a result": (loop(chosen("i - 1 >= 0")), loop(LOAD, A)),
    "an unknown bound": (loop(guard("7 - i >= 0", A), bounds="0 to %n"), loop(A, bounds="0 to %n")),
    "a constant": tuple(loop(f"%x = arith.constant {k} : i32", store(value="%x")) for k in (1, 2)),
    "an index as data": tuple(
        loop(
            f"%k = affine.apply affine_map<(i) -> ({result})>(%i)",
            "%x = arith.index_cast %k : index to i32",
            store(value="%x"),
        )
        for result in ("i", "i mod 7")
    ),
    "what is carried": (
        summed("%t = arith.addi %s, %v : i32"),
        summed("%t = arith.addi %v, %v : i32"),
    ),
    "a division that may fail": (loop(A), loop("%x = arith.divsi %v, %v : i32", A)),
    "a power that may fail": (loop(A), loop("%x = math.ipowi %v, %v : i32", A)),
    "an overflow": (loop(A), loop(HUGE, A)),
    "a message": tuple(
        f'%c = arith.cmpi eq, %v, %v : i32\ncf.assert %c, "at %{k}"\n'
        + loop(guard(f"i + {k} >= 0", A))
        for k in (1, 2)
    ),
}


@pytest.mark.parametrize("name", ALIKE)
def test_these_are_in_lockstep(name):
    first, second = map(function, ALIKE[name])
    assert is_enumerated(first, second)
    assert is_enumerated(second, first)
    assert check_by_running(first, second).verdict == "same"


@pytest.mark.parametrize("name", UNLIKE)
def test_these_are_not(name):
    first, second = map(function, UNLIKE[name])
    assert not is_enumerated(first, second)
    assert not is_enumerated(second, first)


def test_a_caller_is_only_as_good_as_its_callee_and_its_tables():
    def program(condition, table="1"):
        callee = function(loop(guard(condition, A))).replace("@f", "private @g")
        types = "(memref<64xi32>, memref<64xi32>, i32, index) -> ()"
        caller = function(
            f"%t = memref.get_global @t : memref<64xi32>\ncall @g(%a, %t, %v, %n) : {types}"
        )
        return f'memref.global "private" @t : memref<64xi32> = dense<{table}>\n{callee}{caller}'

    assert is_enumerated(program("i >= 0"), program("i + 1 >= 0"))
    assert not is_enumerated(program("i >= 0"), program("i - 1 >= 0"))
    assert not is_enumerated(program("i >= 0"), program("i + 1 >= 0", "2"))


def test_only_arrays_from_outside_are_promised_not_to_overlap():
    first, second = map(function, UNLIKE["arrays that may overlap"])
    assert is_enumerated(first, second, noalias=True)
    call = "call @f(%a, %a, %v, %n) : (memref<64xi32>, memref<64xi32>, i32, index) -> ()"
    caller = function(call).replace("func.func @f", "func.func @g")
    assert not is_enumerated(first + caller, second + caller, noalias=True)
    first, second = [each.replace("return", call + "\nreturn") for each in (first, second)]
    assert not is_enumerated(first, second, noalias=True)


def test_subscripts_tell_nothing_where_a_layout_may_repeat_an_element():
    texts = map(function, ALIKE["stores to other elements"])
    assert not is_enumerated(*[each.replace("xi32>", "xi32, strided<[?]>>") for each in texts])


@pytest.mark.parametrize("noalias", [False, True])
def test_no_exchange_of_statements_that_running_tells_apart_is_in_lockstep(noalias):
    rng, seen = random.Random(noalias), Counter()
    indices = ["%i", "%i + 1", "3", "7 - %i", "%i floordiv 2", "%i + 20"]
    conditions = ["i >= 0", "i - 4 >= 0", "3 - i >= 0", "i mod 2 == 0", "i - 3 == 0"]

    def statement():
        load = f"%x = affine.load %{rng.choice('ab')}[{rng.choice(indices)}] : memref<64xi32>"
        written = store(rng.choice(indices), rng.choice("ab"), "%y")
        return guard(rng.choice(conditions), load, "%y = arith.addi %x, %v : i32", written)

    for _ in range(5 * PROGRAMS):
        body = [statement() for _ in range(3)]
        first, second = function(loop(*body)), function(loop(*rng.sample(body, 3)))
        seen[is_accepted := is_enumerated(first, second, noalias)] += 1
        if is_accepted:
            assert check_by_running(first, second, noalias=noalias, trials=24).verdict == "same"
    assert seen[True]
    assert seen[False]


@pytest.mark.parametrize(
    "fault",
    [
        store("%i + 57"),
        store("%i - 1"),
        "%k = arith.constant 64 : index\nmemref.store %v, %a[%k] : memref<64xi32>",
    ],
)
def test_a_function_that_always_leaves_its_array_gets_no_verdict(fault):
    first, second = function(loop(guard("i >= 0", fault))), function(loop(fault))
    assert not is_enumerated(first, second)
    assert polyir.check(first, second).verdict == "unknown"
    assert polyir.prove(first, second).verdict == "unknown"


def test_a_subscript_may_leave_its_array_where_a_guard_skips_it():
    bodies = [guard(condition, store("%i - 1")) for condition in ("i - 1 >= 0", "2 * i - 1 >= 0")]
    assert is_enumerated(*[function(loop(body)) for body in bodies])


def test_too_many_iterations_are_left_to_the_proof():
    first, second = [
        function(loop(body, bounds="0 to 1000000000000"))
        for body in (guard("i >= 0", store("0")), store("0"))
    ]
    assert not is_enumerated(first, second)
    assert polyir.check(first, second).message == "1 function proved equal"


def test_many_kernels_need_no_proof_and_only_some_runs(monkeypatch):
    monkeypatch.delattr("polyir.polyhedral.modules.SentModules.run")
    text = kernels.module(12, seed=3)
    report = polyir.check(text, optimized(text), max_steps=5_000_000)
    assert report.verdict == "same"
    assert report.message.endswith("12 functions proved equal")
    assert 0 < report.runs < 12


@pytest.mark.parametrize("noalias", [False, True])
@pytest.mark.parametrize("source", ["kernels", "generated"])
def test_no_mutant_that_running_tells_apart_is_in_lockstep(source, noalias):
    families, seen = list(kernels.FAMILIES), Counter()
    with warnings.catch_warnings(action="ignore"):
        for number in range(PROGRAMS):
            before = kernels.module(1, number, [families[number % len(families)]])
            before = before if source == "kernels" else numbered_program(23, number)
            after = optimized(before, noalias=noalias)
            for slip in range(8):
                try:
                    mutant = with_slip(after, 8 * number + slip) if slip else after
                    is_accepted = is_enumerated(before, mutant, noalias)
                except polyir.ParseError:
                    continue
                seen[is_accepted] += 1
                if is_accepted:
                    report = check_by_running(
                        before, mutant, noalias=noalias, trials=4, max_steps=500_000
                    )
                    assert report.verdict != "different", f"{before}\n// -----\n{mutant}"
    assert seen[True]
    assert seen[False]
