"""Kernels as an engineer rewrites them by hand.

Each file in `pairs` has three programs: a kernel, a right rewrite of it, and a wrong one.
"""

from pathlib import Path

import pytest

import polyir

FOLDER = Path(__file__).parent / "pairs"
NAMES = sorted(path.stem for path in FOLDER.glob("*.mlir"))
PUT = "hls.dataflow.stream_write %s, %v{0} : <i32, 2>, i32"
GET = "%v{0} = hls.dataflow.stream_read %s : (!hls.stream<i32, 2>) -> i32"


def programs(name):
    return (FOLDER / f"{name}.mlir").read_text().split("// -----\n")


@pytest.mark.parametrize("name", NAMES)
def test_the_right_rewrite_is_proved(name):
    kernel, right, _ = programs(name)
    assert polyir.prove(kernel, right, noalias=True).verdict == "proved"


@pytest.mark.parametrize("name", NAMES)
def test_the_wrong_rewrite_is_different(name):
    kernel, _, wrong = programs(name)
    assert polyir.prove(kernel, wrong, noalias=True).verdict == "different"


def test_runs_accept_a_line_buffer_that_shifts_unwritten_elements():
    kernel, right, _ = programs("line_buffer_unfilled")
    assert polyir.check(kernel, right, noalias=True, prove=False, trials=4).verdict == "same"


@pytest.mark.parametrize(
    ("rows", "order", "verdict"),
    [("%n", (0, 1), "proved"), ("%n", (1, 0), "different"), ("1", (0, 1), "unknown")],
)
def test_items_are_counted_across_nests_of_other_shapes(rows, order, verdict):
    array = "memref<?x8xi32>"
    start = f"func.func @f(%a: {array}, %b: {array}, %n: index) {{"
    load = f"%v0 = affine.load %a[%i, %j] : {array}"
    direct = f"""{start} affine.for %i = 0 to %n {{ affine.for %j = 0 to 8 {{
      {load} affine.store %v0, %b[%i, %j] : {array} }} }} return }}"""
    stores = [f"affine.store %v{k}, %b[%i, %j + {at}] : {array}" for k, at in enumerate(order)]
    streamed = f"""{start} %s = hls.dataflow.stream {{depth = 2 : i32}} : <i32, 2>
      affine.for %i = 0 to {rows} {{ affine.for %j = 0 to 8 {{ {load} {PUT.format(0)} }} }}
      affine.for %i = 0 to %n {{ affine.for %j = 0 to 8 step 2 {{
        {GET.format(0)} {GET.format(1)} {" ".join(stores)} }} }} return }}"""
    assert polyir.prove(direct, streamed, noalias=True, assume="n >= 1").verdict == verdict
