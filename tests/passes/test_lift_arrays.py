"""lift-arrays, on memrefs and on CUDA-Q's arrays."""

import re
from pathlib import Path

import pytest

import polyir
from support.cases import traps
from support.running import check_by_running, optimized, remarks

TESTS = Path(__file__).parents[1]
PASS = "lift-arrays"
TYPE = "memref<2xi32>"
FILL = "memref.store %one, %T[%c0] : M\nmemref.store %two, %T[%c1] : M\n"
READ = "%r = memref.load %T[%n] : M\n"
POKE = "func.call @poke(%T) : (M) -> ()\n"
RESULTS = {
    "branch_store_then_const": lambda c, x: 2,
    "callee_writes": lambda c, x: x,
    "cf_const_then_branch_store": lambda c, x: x if c else 2,
    "const_in_branch": lambda c, x: 2 if c else x,
    "const_then_branch_store": lambda c, x: x if c else 2,
    "dynamic_index": lambda c, x: [1, 2][x],
    "plain": lambda c, x: 2,
    "sibling_branches": lambda c, x: 2 if c else x,
    "two_pointers": lambda c, x: 2,
    "whole_array_store": lambda c, x: 9,
    "frontend_branch_store": lambda c, x: x if x > 0 else 2,
    "frontend_const_index": lambda c, x: 5 + x,
    "frontend_dynamic_index": lambda c, x: [5, 6, 7][x],
    "frontend_loop_sum": lambda c, x: 10 + x,
}


def cudaq(name):
    return (TESTS / "cudaq" / f"{name}.qke").read_text()


def function(body, name="f", allocation="alloca"):
    text = f"""func.func @{name}(%n: index, %c: i1, %x: i32) -> i32 {{
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%one = arith.constant 1 : i32
%two = arith.constant 2 : i32
%T = memref.{allocation}() : M
{body}return %r : i32
}}
"""
    if "@poke" in body:
        text += """func.func private @poke(%A: M) {
%v = affine.load %A[1] : M
%w = arith.addi %v, %v : i32
affine.store %w, %A[1] : M
return
}
"""
    return re.sub(r"\bM\b", TYPE, text)


def lifted(text):
    output = optimized(text, PASS)
    for arguments in [(n, c, 7) for n in (0, 1) for c in (False, True)]:
        results = [polyir.run(polyir.parse(each), "f", *arguments) for each in (text, output)]
        assert results[0] == results[1]
    assert optimized(output, PASS) == output
    return output


@pytest.mark.parametrize("name", RESULTS)
def test_cudaq_programs_keep_their_results(name):
    text = cudaq(name)
    output = optimized(text, PASS)
    module, kernel = polyir.parse(output), name.removeprefix("frontend_")
    for c, x in [(False, 0), (False, 1), (True, 0), (True, 1)]:
        call = ("f", c, x) if kernel == name else (f"__nvqpp__mlirgen__{kernel}", x)
        assert polyir.run(module, *call) == RESULTS[name](c, x)
    assert "liftable" not in text.splitlines()[0].lower() or "cc.load" not in output


def test_cudaq_programs_with_quantum_ops():
    angles = optimized(cudaq("frontend_angles"), PASS)
    assert angles.count("[0.0 : f64, 3.141592653589793 : f64, 0.0 : f64]") == 2
    assert "cc.load" not in angles
    escaping = optimized(cudaq("frontend_callee_writes"), PASS)
    assert escaping.count("cc.load") == escaping.count("cc.const_array") == 2
    assert optimized(cudaq("frontend_state_init"), PASS) == cudaq("frontend_state_init")


@pytest.mark.parametrize("path", traps("lift_"), ids=lambda p: p.stem)
def test_cases(path):
    text = path.read_text()
    output = optimized(text, PASS)
    assert check_by_running(text, output).verdict == "same"


@pytest.mark.parametrize(
    "body",
    [
        FILL + READ,
        "memref.store %x, %T[%n] : M\n" + FILL + READ,
        "cf.cond_br %c, ^a, ^b\n^a:\nmemref.store %x, %T[%c0] : M\ncf.br ^b\n^b:\n" + FILL + READ,
        "memref.store %one, %T[%c0] : M\nscf.for %i = %c1 to %c2 step %c1 {\n"
        "%j = arith.subi %i, %c1 : index\n%v = memref.load %T[%j] : M\n"
        "%w = arith.addi %v, %v : i32\nmemref.store %w, %T[%i] : M\n}\n" + READ,
        FILL + "%U = memref.alloca() : M\nmemref.copy %T, %U : M to M\n" + READ.replace("T", "U"),
    ],
    ids=["plain", "overwritten", "branches", "recurrence", "copied"],
)
def test_a_table_becomes_one_global(body):
    output = lifted(function(body))
    assert output.count('memref.global "private" constant') == output.count("dense<[1, 2]>") == 1
    assert not re.search("alloca|store|copy|scf.for", output)


def test_equal_tables_share_a_global_and_are_not_freed():
    body = FILL + READ + "memref.dealloc %T : M\n"
    output = lifted(function(body, "f", "alloc") + function(FILL + READ, "g"))
    assert output.count("memref.global") == 1
    assert "alloc" not in output


def test_an_escaping_array_is_reset_on_each_iteration():
    loop = "%r = scf.for %i = %c0 to %c2 step %c1 iter_args(%s = %x) -> i32 {\n"
    output = lifted(
        function(loop + FILL + POKE + READ.replace("%r", "%v") + "scf.yield %v : i32\n}\n")
    )
    assert output.index("alloca") < output.index("scf.for") < output.index("memref.copy")


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (FILL + "scf.if %c {\nmemref.store %x, %T[%c0] : M\n}\n" + READ, "stores no constant"),
        (FILL + "memref.store %one, %T[%c2] : M\n" + READ, "out of range"),
        ("memref.store %one, %T[%c0] : M\n" + READ, "not every element"),
        (FILL + READ + "memref.store %two, %T[%c0] : M\n", "before it is filled"),
        (POKE + FILL + READ, "before it escapes"),
    ],
)
def test_near_misses_are_explained(body, reason):
    text = function(body)
    assert optimized(text, PASS) == text
    assert any(reason in remark for remark in remarks(text, PASS))


def test_other_spellings_are_carried():
    text = "func.func @f(%n: i64) {\n  %0 = cc.alloca f64[%n : i64]\n"
    text += "  %1 = cc.cast signed %n : (i64) -> f64\n  return\n}\n"
    assert optimized(text, PASS) == text


def test_no_cc_region_is_left_empty():
    text = cudaq("branch_store_then_const")
    assert "cc.if" not in optimized(text, PASS)
    kept = text.replace("  }\n", "  } else {\n    other.effect\n  }\n")
    assert "cc.continue" in optimized(kept, PASS)
