"""Calling functions, and the errors that the interpreter reports."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import polyir
from polyir.ir.floats import FloatFormat
from support.running import cli

SHIFT = """
func.func @shift(%from: memref<?xi12>, %to: memref<?xi12>, %n: index) -> index {
  affine.for %i = 0 to %n {
    %x = affine.load %from[%i] : memref<?xi12>
    %y = arith.addi %x, %x : i12
    affine.store %y, %to[%i] : memref<?xi12>
  }
  return %n : index
}
"""


def test_arrays_that_overlap_in_numpy_overlap_in_the_program():
    data = np.array([600, 0, 0, 0], np.int16)
    assert polyir.run(SHIFT, "shift", data[:3], data[1:], 3) == 3
    assert list(data) == [600, 1200, 2400 - 4096, 4800 - 4096]


@pytest.mark.parametrize(
    ("body", "error", "cause"),
    [
        ("affine.load %m[%n] : memref<2xi32>", polyir.UndefinedBehaviorError, r"\[-1\] is out of"),
        (
            "arith.divui %n, %unwritten : index",
            polyir.UndefinedBehaviorError,
            "line 5 has read uninitialised",
        ),
        ("arith.remsi %n, %zero : index", polyir.UndefinedBehaviorError, "division by zero"),
        (
            "affine.apply affine_map<(i) -> (i * 2)>(%big)",
            polyir.UndefinedBehaviorError,
            "overflow",
        ),
        (
            "affine.apply affine_map<()[s] -> (4 mod s)>()[%n]",
            polyir.UndefinedBehaviorError,
            "posi",
        ),
        ("affine.load %m[%poison] : memref<2xi32>", polyir.UndefinedBehaviorError, "poison"),
        ("affine.for %i = 0 to %big {}", polyir.StepLimitError, "1,000 steps"),
        ("func.call @f(%n) : (index) -> ()", polyir.StepLimitError, None),
        ("memref.alloc(%big) : memref<?xi8>", polyir.StepLimitError, "elements"),
        ('"my.op"() : () -> ()', polyir.ExecutionError, "does not know 'my.op'"),
    ],
)
def test_errors_have_a_place(body, error, cause):
    text = f"""func.func @f(%n: index) {{
      %zero = arith.constant 0 : index
      %big = arith.constant {2**62} : index
      %poison = arith.addi %big, %big overflow<nsw> : index
      %u = memref.alloca() : memref<index> %unwritten = memref.load %u[] : memref<index>
      %m = memref.alloca() : memref<2xi32>
      {body}
      return
    }}"""
    with pytest.raises(error, match=cause) as caught:
        polyir.run(text, "f", -1, max_steps=1000)
    assert (caught.value.line, caught.value.column) == (7, 7)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "takes 3 arguments"),
        (([1], np.zeros(1, np.int16), 1), "argument 1.*NumPy array"),
        ((np.zeros(1), np.zeros(1, np.int16), 1), "holds float64"),
        ((np.zeros((1, 1), np.int16), np.zeros(1, np.int16), 1), "shape"),
        ((np.array([5000]), np.zeros(1, np.int16), 1), "does not fit"),
        ((np.zeros(1, np.int16), np.zeros(1, np.int16), 0.5), "argument 3.*an integer"),
    ],
)
def test_wrong_arguments_are_named(arguments, cause):
    with pytest.raises(polyir.ExecutionError, match=cause):
        polyir.run(SHIFT, "shift", *arguments)


def test_nests_deeper_than_python_allows():
    loops = "".join(
        f"%r{k} = affine.for %i{k} = 0 to {1 + (k % 30 == 0)}"
        f" iter_args(%x{k + 1} = %x{k}) -> i32 {{\n"
        for k in range(120)
    )
    ends = "".join(f"affine.yield %r{k + 1} : i32 }}\n" for k in reversed(range(120)))
    text = f"func.func @f(%x0: i32) -> i32 {{ {loops} %r120 = arith.addi %x120, %x0 : i32\n"
    assert polyir.run(text + ends + "return %r0 : i32 }", "f", 3) == 3 + 16 * 3


@given(st.floats(), st.integers(0, 2**16 - 1))
def test_half_floats_match_numpy(value, bits):
    half = FloatFormat("f16")
    with np.errstate(over="ignore"):
        assert (
            half.to_bits(half.round(value)) == np.float16(value).view(np.uint16) or value != value
        )
    assert half.to_bits(half.from_bits(bits)) == bits


def test_the_command_takes_numbers_and_npy_files(tmp_path):
    np.save(tmp_path / "a.npy", np.array([1, 2], np.int16))
    done = cli("run", "-", "@shift", "a.npy", "a.npy", 2, "--json", stdin=SHIFT, cwd=tmp_path)
    assert json.loads(done.stdout) == {"result0": 2, "arg0": [1, 2], "arg1": [2, 4]}
    cli("run", "-", "shift", "a.npy", "a.npy", 1, "-o", "out", stdin=SHIFT, cwd=tmp_path)
    assert list(np.load(tmp_path / "out/arg1.npy")) == [2, 2]
    done = cli("run", "-", "shift", "a.npy", "a.npy", 3, stdin=SHIFT, cwd=tmp_path)
    assert (done.returncode, done.stderr[:22]) == (2, "<stdin>:4:5: error: in")


POISONED = "%p = arith.shli %x, %y : i8\n"


@pytest.mark.parametrize(
    ("body", "x", "y", "result"),
    [
        ("%r = arith.remsi %x, %y : i8", -128, -1, 0),
        ("%r = arith.remsi %x, %y : i8", -7, 2, -1),
        ("%r = arith.divsi %x, %y exact : i8", -8, 2, -4),
        ("%r = arith.divsi %x, %y exact : i8", 7, 2, None),
        ('%r = "arith.divsi"(%x, %y) <{isExact}> : (i8, i8) -> i8', 7, 2, None),
        ("%r = arith.divui %x, %y exact : i8", -1, 5, 51),
        ("%r = arith.divui %x, %y exact : i8", -7, 7, None),
        ("%r = arith.shrsi %x, %y exact : i8", -8, 3, -1),
        ("%r = arith.shrsi %x, %y exact : i8", -8, 4, None),
        ("%r = arith.shrui %x, %y exact : i8", -128, 7, 1),
        ("%r = arith.shrui %x, %y exact : i8", 0, 8, None),
        ("%r = arith.shli %x, %y overflow<nuw> : i8", 1, 7, -128),
        ("%r = arith.shli %x, %y overflow<nsw> : i8", 1, 7, None),
        ("%r = arith.subi %x, %y overflow<nuw> : i8", 1, 2, None),
        ("%w = arith.extui %x nneg : i8 to i9\n%r = arith.trunci %w : i9 to i8", 5, 0, 5),
        ("%w = arith.extui %x nneg : i8 to i9\n%r = arith.trunci %w : i9 to i8", -5, 0, None),
        ("%w = arith.uitofp %x nneg : i8 to f32\n%r = arith.fptoui %w : f32 to i8", -5, 0, None),
        (POISONED + "%r = math.ctlz %p : i8", 1, 9, None),
        (POISONED + "%r = arith.divsi %p, %y : i8", 1, 9, None),
        (POISONED + "%r = arith.remsi %p, %y : i8", 1, 9, None),
        (
            POISONED
            + """%f = arith.sitofp %p : i8 to f32
            %g = arith.divf %f, %f : f32
            %h = math.exp %g : f32
            %c = arith.cmpf olt, %g, %h : f32
            %r = arith.select %c, %x, %y : i8""",
            1,
            9,
            None,
        ),
    ],
)
def test_flags_give_poison_which_spreads(body, x, y, result):
    text = f"func.func @f(%x: i8, %y: i8) -> i8 {{\n{body}\nreturn %r : i8 }}"
    assert polyir.run(text.replace("return %r", "return %x"), "f", x, y) == x
    if result is None:
        with pytest.raises(polyir.UndefinedBehaviorError, match="a result is poison"):
            polyir.run(text, "f", x, y)
    else:
        assert polyir.run(text, "f", x, y) == result


@pytest.mark.parametrize(
    "use",
    [
        "memref.get_global @g : memref<4000000000xf32>",
        "arith.constant dense<1.0> : tensor<4000000000xf32>",
    ],
)
def test_a_huge_splat_is_refused_only_where_it_is_reached(use):
    text = f"""memref.global @g : memref<4000000000xf32> = dense<1.0>
    func.func @f(%c: i1) {{ scf.if %c {{
      %g = {use}
    }} return }}"""
    polyir.run(text, "f", False)
    with pytest.raises(polyir.StepLimitError, match="elements") as caught:
        polyir.run(text, "f", True)
    assert caught.value.line == 3


def test_a_failed_assertion_gives_its_message():
    with pytest.raises(polyir.ExecutionError, match="'too small' fails"):
        polyir.run('func.func @f(%c: i1) { cf.assert %c, "too small"\n return }', "f", False)


def test_schedule_ops_do_nothing():
    text = """func.func @f(%a: memref<4xi8>) {
      %nest = hcl.create_op_handle "S"
      %loop = hcl.create_loop_handle %nest, "i"
      hcl.pipeline(%loop, 1)
      hcl.unroll(%loop, 2)
      hcl.partition(%a : memref<4xi8>, CompletePartition, 1)
      return
    }"""
    assert polyir.run(text, "f", np.zeros(4, np.int8)) is None
