import math
import subprocess
import sys

import pytest
from hypothesis import Phase, find, given, settings

import polyir
from polyir.affine import AffineMap, IntegerSet
from polyir.testing import assert_equivalent, expressions, maps, programs, sets
from polyir.testing.generator import numbered_program
from polyir.testing.reducer import reduce
from support.outside import need
from support.running import optimized

PROGRAMS = [numbered_program(1, number) for number in range(300)]
RETURNS = "func.func @f() -> i32 {{\n  %c = arith.constant {} : i32\n  return %c : i32\n}}\n"


def test_mlir_opt_accepts_the_programs():
    need("mlir-opt-22")
    command = ["mlir-opt-22", "--split-input-file"]
    done = subprocess.run(
        command, input="// -----\n".join(PROGRAMS), capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")


def test_the_programs_vary():
    assert len(set(PROGRAMS)) == len(PROGRAMS)
    features = "affine.parallel iter_args step else func.call memref.copy memref.subview i7 f32"
    for feature in [*features.split(), "to min", "= max", "llvm.noalias", "scf.if", "floordiv"]:
        assert sum(feature in text for text in PROGRAMS) >= 5, feature


def test_a_pass_gets_more_of_its_own_shapes():
    def merged(favoured):
        modules = [polyir.parse(numbered_program(0, k, favoured)) for k in range(100)]
        return sum(polyir.optimize(module, "merge-if").changed for module in modules)

    assert merged(["merge-if"]) > merged(["simplify-if"])


@settings(max_examples=20)
@given(programs())
def test_drawn_programs_keep_their_meaning(text):
    assert_equivalent(text, optimized(text))


@pytest.mark.long
def test_drawn_programs_shrink():
    shrinking = settings(phases=[Phase.generate, Phase.shrink])
    smallest = find(programs(), lambda text: "memref.copy" in text, settings=shrinking)
    assert smallest.count("\n") < 15


@settings(max_examples=30)
@given(expressions("i", "n"), maps("x y"), sets("i", "n"))
def test_drawn_mathematics_is_usable(expression, affine_map, points):
    assert expression.canonical().evaluate(i=3, n=-2) == eval(
        str(expression), {"i": 3, "n": -2, "ceil": math.ceil}
    )
    assert AffineMap.parse(str(affine_map))(2, -5) == affine_map(2, -5)
    assert (points.dims, points.symbols) == (("i",), ("n",))
    assert IntegerSet.parse(points.to_text("mlir")).is_empty() == points.is_empty()


def test_assert_equivalent_fails_on_a_difference_and_on_doubt():
    with pytest.raises(AssertionError, match="differ"):
        assert_equivalent(RETURNS.format(1), RETURNS.format(2))
    opaque = RETURNS.replace("arith.constant {} :", '"my.op"() {{k = {}}} : () ->')
    with pytest.raises(AssertionError, match="cannot compare"):
        assert_equivalent(opaque.format(1), opaque.format(2))


def test_the_reducer_keeps_only_what_matters():
    for text in [text for text in PROGRAMS if "arith.select" in text][:3]:
        smallest = reduce(text, lambda candidate: "arith.select" in candidate)
        assert "arith.select" in smallest
        assert "affine.if" not in smallest
        assert smallest.count("\n") < 12


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "hypothesis", None)
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(polyir.PolyirError, match=r"pip install 'polyir\[fuzz\]'"):
        programs()
    with pytest.raises(polyir.PolyirError, match=r"pip install 'polyir\[dask\]'"):
        polyir.testing.fuzz(scheduler="unused")
    assert polyir.testing.fuzz(programs=2).passed


def test_the_reducer_keeps_a_callee_that_is_still_called():
    text = """\
func.func private @callee() {
  return
}
func.func private @callee2() {
  return
}
func.func @main() {
  func.call @callee() : () -> ()
  return
}
"""
    smallest = reduce(text, lambda candidate: "func.call" in candidate)
    assert "private @callee()" in smallest
    assert "@callee2" not in smallest
