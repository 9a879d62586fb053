"""scf.if and arith.select as guards."""

import pytest

import kernels
from support.outside import assert_same_when_compiled, guard_census, mlir_opt
from support.running import check_by_running, mlir, optimized


def guarded(test, loop="%i = %c0 to %c8 step %c1"):
    """`test` makes %p, from the counter %i and the arguments %n and %x."""
    return mlir(f"""
        func.func @f(%a: memref<1xindex>, %n: index, %x: i8) {{
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %c2 = arith.constant 2 : index
          %c8 = arith.constant 8 : index
          %one = arith.constant 1 : i8
          scf.for {loop} {{
            {test}
            scf.if %p {{
              memref.store %i, %a[%c0] : memref<1xindex>
            }}
          }}
          return
        }}
    """).replace("; ", "\n    ")


@pytest.mark.parametrize(
    ("test", "is_decided"),
    [
        ("%p = arith.cmpi ult, %i, %c8 : index", True),
        ("%p = arith.cmpi ult, %n, %c0 : index", True),
        ("%p = arith.cmpi slt, %n, %c0 : index", False),
        ("%y = arith.addi %x, %one : i8; %p = arith.cmpi sgt, %y, %x : i8", False),
        ("%y = arith.addi %x, %one overflow<nsw> : i8; %p = arith.cmpi sgt, %y, %x : i8", True),
        ("%r = arith.remsi %i, %c2 : index; %p = arith.cmpi sge, %r, %c0 : index", True),
        ("%r = arith.remsi %n, %c2 : index; %p = arith.cmpi sge, %r, %c0 : index", False),
        (
            "%l = arith.cmpi slt, %i, %c2 : index; %h = arith.cmpi sgt, %i, %c1 : index;"
            " %p = arith.xori %l, %h : i1",
            True,
        ),
    ],
)
def test_wrapping_signs_and_truncation_count(test, is_decided):
    text = guarded(test)
    output = optimized(text)
    assert ("scf.if" not in output, "cmpi" not in output) == (is_decided, is_decided)
    assert check_by_running(text, output).verdict == "same"


def test_a_step_is_a_fact():
    test = "%r = arith.remui %i, %c2 : index; %p = arith.cmpi eq, %r, %c0 : index"
    assert "scf.if" not in optimized(guarded(test, "%i = %c0 to %n step %c2"))


def test_tests_of_one_value_merge_and_decide_a_select():
    before = mlir("""
        func.func @f(%a: memref<2xi32>, %p: i1, %x: i32, %y: i32) {
          scf.if %p {
            affine.store %x, %a[0] : memref<2xi32>
          }
          scf.if %p {
            %z = arith.select %p, %x, %y : i32
            affine.store %z, %a[1] : memref<2xi32>
          }
          return
        }
    """)
    assert optimized(before) == mlir("""
        func.func @f(%a: memref<2xi32>, %p: i1, %x: i32, %y: i32) {
          scf.if %p {
            affine.store %x, %a[0] : memref<2xi32>
            affine.store %x, %a[1] : memref<2xi32>
          }
          return
        }
    """)


@pytest.mark.long
def test_lowered_kernels_lose_every_one_sided_guard(tmp_path):
    text = mlir_opt(kernels.module(18, seed=2), "--lower-affine")
    output = optimized(text)
    assert guard_census(output, tmp_path)["one_sided"] == 0
    assert_same_when_compiled(text, output, tmp_path)
