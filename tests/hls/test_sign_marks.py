"""An op that takes its operand's sign from Allo's mark reads the same sign after any rewrite."""

import numpy as np
import pytest

import polyir
from polyir.hls import Schedule, emit
from support.compiling import build_and_run

CARRIED = """
func.func @f(%x: i8, %n: index, %out: memref<4x!allo.Fixed<16, 4>>) attributes {itypes = "uss"} {
  %r = affine.for %i = 0 to 4 iter_args(%p = %x) -> i8 {
    affine.if affine_set<(d0) : (TEST)>(%i) {
      %f = allo.int_to_fixed(%p) : i8 -> !allo.Fixed<16, 4>
      affine.store %f, %out[%i] : memref<4x!allo.Fixed<16, 4>>
    }
    %next = arith.addi %p, %x {unsigned} : i8
    affine.yield %next : i8
  } {loop_name = "i"}
  %g = allo.int_to_fixed(%r) : i8 -> !allo.Fixed<16, 4>
  affine.store %g, %out[3] : memref<4x!allo.Fixed<16, 4>>
  return
}"""
GUARDED = """
func.func @f(%x: i8, %n: index, %out: memref<4x!allo.Fixed<16, 4>>) {
  %r = affine.if affine_set<()[s0] : (s0 >= 0)>()[%n] -> i8 {
    affine.yield %x : i8
  } else {
    affine.yield %x : i8
  } {unsigned}
  affine.if affine_set<()[s0] : (s0 >= 0)>()[%n] {
    %f = allo.int_to_fixed(%r) : i8 -> !allo.Fixed<16, 4>
    affine.store %f, %out[0] : memref<4x!allo.Fixed<16, 4>>
  } {unsigned}
  return
}"""
OUTLINED = """
func.func @f() {
  %a = memref.alloc() {unsigned} : memref<1xi8>
  %x = arith.constant -1 : i8
  affine.store %x, %a[0] : memref<1xi8>
  %stage = allo.create_op_handle "S"
  affine.for %i = 0 to 1 {
    allo.print_memref(%a) : memref<1xi8>
  } {loop_name = "i", op_name = "S"}
  allo.outline(%stage)
  return
}"""


def written(module):
    out = np.zeros(4)
    polyir.run(module, "f", -1, 0, out)
    return out.tolist()


@pytest.mark.parametrize(
    ("text", "passes", "expected"),
    [
        (CARRIED.replace("TEST", "d0 == 0"), "split-loops", [-1, 0, 0, -5]),
        (CARRIED.replace("TEST", "2 - d0 >= 0"), "all", [-1, -2, -3, -5]),
        (GUARDED, "merge-if", [255, 0, 0, 0]),
    ],
)
def test_passes_keep_the_sign(text, passes, expected):
    module = polyir.parse(text.replace(' {loop_name = "i"}', ""))
    assert written(module) == expected
    polyir.optimize(module, passes)
    assert module.walk("arith.ori")
    assert written(polyir.parse(str(module))) == expected


def test_unrolling_keeps_the_sign():
    schedule = Schedule(polyir.parse(CARRIED.replace("TEST", "d0 >= 0"))).unroll("i")
    assert not schedule.module.walk("affine.for")
    assert written(schedule.module) == [-1, -2, -3, -5]


def test_outlining_keeps_the_sign_of_an_array(tmp_path):
    text = emit(OUTLINED)
    assert "Stage_S(a);" in text
    (tmp_path / "f.cpp").write_text(text + "int main() { f(); }")
    assert build_and_run(tmp_path, "f.cpp").stdout.split() == ["255"]
