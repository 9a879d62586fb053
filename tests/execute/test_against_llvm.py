"""The interpreter gives the bits that compiled code does."""

import pytest

import kernels
from polyir.dialects.arith.ops import FLOAT_PREDICATES, INTEGER_PREDICATES
from polyir.dialects.math import C_FUNCTIONS
from support.cases import traps
from support.nests import random_nests
from support.outside import assert_interpreted_as_compiled
from support.running import ROOT
from support.sampling import mostly_long

INTEGERS = [
    0,
    1,
    -1,
    2,
    3,
    -7,
    11,
    127,
    -128,
    2047,
    -2048,
    2**31 - 1,
    -(2**31),
    2**63 - 1,
    2**53 + 2**29 + 1,
]
FLOATS = ["0.0", "-0.0", "1.0", "-1.5", "0.1", "2.5", "3.0e38", "1.0e-40", "7.0e4", "1.0e300"]
FLOATS += ["0x7FF0000000000000", "0xFFF0000000000000", "0x7FF8000000000000", "-0.3", "17.25"]


def table_function(number, type_, body, result):
    """Applies `body`, which makes %r from %x and %y, to every pair of edge values."""
    wide = "f64" if type_[0] == "f" else "i64"
    narrow = "" if type_ == wide else f"arith.trunc{wide[0]}"
    if result[0] == "f":  # the payload of a computed NaN is open
        widen = f"""%nan = arith.cmpf uno, %r, %r : {result}
            %mark = arith.constant 77.0 : {result}
            %s = arith.select %nan, %mark, %r : {result}
            %bits = arith.bitcast %s : {result} to i{result[1:]}"""
    else:
        widen = f"%bits = arith.ori %r, %r : {result}"
    loads = [
        f"%{v}0 = affine.load %t[%{v}i] : memref<15x{wide}>\n%{v} = "
        + (
            f"{narrow} %{v}0 : {wide} to {type_}"
            if narrow
            else f"arith.bitcast %{v}0 : {wide} to {wide}"
        )
        for v in "xy"
    ]
    bits = f"i{result[1:]}"
    return f"""func.func @f{number}(%out: memref<15x15xi64>) {{
      %t = memref.get_global @{wide} : memref<15x{wide}>
      affine.for %xi = 0 to 15 {{ affine.for %yi = 0 to 15 {{
        {loads[0]}
        {loads[1]}
        {body.replace("T", type_)}
        {widen}
        %w = arith.{"bitcast" if bits == "i64" else "extsi"} %bits : {bits} to i64
        affine.store %w, %out[%xi, %yi] : memref<15x15xi64>
      }} }}
      return
    }}"""


def integer_bodies(type_):
    for name in ("addi", "subi", "muli", "andi", "ori", "xori", "maxsi", "minsi", "maxui", "minui"):
        yield f"%r = arith.{name} %x, %y : T", type_
    for name in ("shli", "shrsi", "shrui"):
        yield (
            f"%m = arith.constant 3 : T\n%a = arith.andi %y, %m : T\n%r = arith.{name} %x, %a : T",
            type_,
        )
    for name in ("divsi", "divui", "remsi", "remui", "ceildivsi", "ceildivui", "floordivsi"):
        even = "%c = arith.constant 2 : T\n%e = arith.muli %y, %c : T\n%d = arith.ori %e, %c : T"
        yield f"{even}\n%r = arith.{name} %x, %d : T", type_
    for name in ("mulsi_extended", "mului_extended"):
        yield f"%low, %r = arith.{name} %x, %y : T", type_
    yield "%sum, %r = arith.addui_extended %x, %y : T, i1", "i1"
    for name in ("absi", "ctlz", "ctpop", "cttz"):
        yield f"%r = math.{name} %x : T", type_
    for predicate in INTEGER_PREDICATES:
        yield f"%r = arith.cmpi {predicate}, %x, %y : T", "i1"
    for name in ("sitofp", "uitofp"):
        yield f"%r = arith.{name} %x : T to f32", "f32"
    yield "%k = arith.index_castui %x : T to index\n%r = arith.index_cast %k : index to i32", "i32"


def float_bodies(type_):
    for name in ("addf", "subf", "mulf", "divf", "remf"):
        yield f"%r = arith.{name} %x, %y : T", type_
    for name in ("maximumf", "minimumf"):  # the judge's lowering does not order 0.0 and -0.0
        extreme = f"%m = arith.{name} %x, %y : T\n%zero = arith.constant 0.0 : T"
        yield f"{extreme}\n%r = arith.addf %m, %zero : T", type_
    yield "%r = arith.negf %x : T", type_
    for predicate in FLOAT_PREDICATES:
        yield f"%r = arith.cmpf {predicate}, %x, %y : T", "i1"
    not_lowered = ("acosh", "asinh", "atanh", "cbrt", "erf", "erfc", "expm1", "log1p")
    for name in [*C_FUNCTIONS, "absf", "rsqrt"] if type_ != "f16" else ["sqrt", "absf"]:
        operands = {"fma": "%x, %y, %x", "atan2": "%x, %y", "powf": "%x, %y"}.get(name, "%x")
        if name not in not_lowered:
            yield f"%r = math.{name} {operands} : T", type_


@pytest.mark.parametrize("type_", mostly_long(["i12", "i5", "i32", "i64", "f16", "f32", "f64"], 5))
def test_every_scalar_op_on_edge_values(type_, tmp_path):
    bodies = list((float_bodies if type_[0] == "f" else integer_bodies)(type_))
    text = "\n".join(
        [
            f"memref.global constant @i64 : memref<15xi64> = dense<{INTEGERS}>",
            f"memref.global constant @f64 : memref<15xf64> = dense<[{', '.join(FLOATS)}]>",
            *(table_function(k, type_, *body) for k, body in enumerate(bodies)),
        ]
    )
    assert assert_interpreted_as_compiled(text, tmp_path) == 2 * len(bodies)


@pytest.mark.parametrize(
    "path",
    mostly_long([ROOT / "tests/execute/structure.mlir", *traps()], 4),
    ids=lambda p: p.stem,
)
def test_cases(path, tmp_path):
    assert assert_interpreted_as_compiled(path.read_text(), tmp_path) >= 2


def test_generated_programs(tmp_path):
    text = kernels.module(6, seed=1) + random_nests(3, 10, symbolic=True)
    assert assert_interpreted_as_compiled(text, tmp_path) == 6 * 2 + 10 * 32
