"""Conversions, each judged by the library on the other side."""

import itertools
import sys
from xml.etree import ElementTree

import islpy
import pytest
import sympy
import z3
from hypothesis import given, settings

from polyir.affine import sympy_bridge
from polyir.affine.isl.bridge import from_islpy, to_islpy
from polyir.affine.notation.reading import read_set
from polyir.affine.notation.smtlib import to_smtlib
from polyir.affine.plotting import plot_points
from polyir.support.errors import PolyirError, SetError
from support import formulas

i, j = sympy.symbols("i j", integer=True)
POINTS = [dict(zip("ijk", p, strict=True)) for p in [(0, 0, 0), (-3, 1, 4), (2, -1, 3), (4, 4, -2)]]


def read(text):
    return read_set(text, "<set>")


@settings(max_examples=30, derandomize=True, deadline=None)
@given(formulas.formulas(huge=True))
def test_each_library_agrees_with_python(text):
    space, condition = read(f"i + j + k < 99 and ({text})")
    in_sympy, in_isl = sympy_bridge.condition_to_sympy(condition), to_islpy(space, condition)
    in_z3 = z3.And(z3.parse_smt2_string(to_smtlib(space, condition)))
    for point in POINTS:
        expected = formulas.holds(text, **point)
        values = {sympy.Symbol(name, integer=True): value for name, value in point.items()}
        assert bool(in_sympy.subs(values)) == expected
        assert sympy_bridge.condition_from_sympy(in_sympy)[1].holds_at(point) == expected
        assert (
            islpy.Set(f"{{ {[point[dim] for dim in space.dims]} }}").is_subset(in_isl) == expected
        )
        pairs = [(z3.Int(name), z3.IntVal(value)) for name, value in point.items()]
        assert z3.is_true(z3.simplify(z3.substitute(in_z3, *pairs))) == expected


@pytest.mark.parametrize(
    "value",
    [
        i / 2 + j / 3 < sympy.Rational(5, 6),
        sympy.Ne(sympy.floor(i / 2), sympy.ceiling(j / 3)),
        sympy.Mod(i / 2, -3) + 1 > j,
        sympy.Eq(sympy.Min(i, j / 2), sympy.Max(-1, -abs(i))),
        sympy.Xor(i > 0, j > 0, i > j),
        sympy.Implies(i > 0, ~((j > 0) & (i > j))),
        sympy.Equivalent(i > 0, j > 1),
    ],
)
def test_conditions_from_sympy(value):
    names, condition = sympy_bridge.condition_from_sympy(value)
    assert names == ["i", "j"]
    for a, b in itertools.product(range(-3, 4), repeat=2):
        assert condition.holds_at({"i": a, "j": b}) == bool(value.subs({i: a, j: b}))


def test_expressions_survive_sympy():
    value = 3 * sympy.floor(i / 2) - sympy.Mod(j, 5) + 2**70
    assert sympy_bridge.expr_to_sympy(sympy_bridge.expr_from_sympy(value)[1]) == value


@pytest.mark.parametrize(
    "value", [i * j, i**2, 0.5 * i, i / 2, sympy.Mod(i, j), abs(i), sympy.Symbol("a b"), sympy.oo]
)
def test_other_sympy_expressions_are_refused(value):
    with pytest.raises(SetError):
        sympy_bridge.expr_from_sympy(value)


@pytest.mark.parametrize(
    "value",
    [
        islpy.Set(f"[n] -> {{ S[i, j] : 0 <= i < n and (j = {2**90}i or j mod 3 = 1) }}"),
        islpy.Set("[n] -> { [i, j] : false }"),
        islpy.Set("{ [] }"),
        islpy.BasicSet("{ [0, 1:5] }").to_set(),
        islpy.Map("[n] -> { [i, j] -> [i, k] : k < n + j }"),
        islpy.Map("{ [] -> [k] : k > 0 }"),
    ],
)
def test_islpy_round_trip(value):
    assert to_islpy(*from_islpy(value)).is_equal(value)


def test_islpy_keeps_reserved_names():
    space, condition = read("[rat] -> { [min] -> [max] : min < max <= rat }")
    value = to_islpy(space, condition)
    assert value.get_var_names(islpy.dim_type.in_) == ["min"]
    assert from_islpy(value)[0].names() == ["min", "max", "rat"]
    assert to_islpy(*from_islpy(value)).is_equal(value)


def test_other_islpy_types():
    assert from_islpy(islpy.BasicMap("{ [i] -> [i + 1] }"))[1].holds_at({"i": 1, "d1": 2})
    assert from_islpy(islpy.BasicSet("[n] -> { : n > 0 }"))[0].names() == ["n"]
    with pytest.raises(TypeError, match="not UnionSet"):
        from_islpy(islpy.UnionSet("{ A[i] }"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{ [mod, div, i'] : 0 < div < i' < 3 }", z3.sat),
        ("0 < %arg0 < abs < 2", z3.unsat),
        ("{ [i] : 0 <= i <= 1 and not exists (a : i <= 2a <= i) }", z3.sat),
        ("{ [i] : i = 1 and not exists (a : i <= 3a <= i + 2) }", z3.unsat),
        ("{ [i] : i = -3 and ceil(i/2) = -1 }", z3.sat),
    ],
)
def test_z3_reads_the_script(text, expected):
    solver = z3.Solver()
    solver.from_string(to_smtlib(*read(text)))
    assert solver.check() == expected


@pytest.mark.parametrize("points", [[], [(0, 0), (1, 2)], [(2**80, -3), (2**80 + 1, 0)]])
def test_an_svg_marks_each_point(points):
    image = ElementTree.fromstring(plot_points({"S": points}, ("i", "$j$"), r"$\bad{$", "svg"))
    assert len(image.findall(".//*[@id='points']//{*}use")) == len(points)


def test_a_png():
    assert plot_points({"S": [(0, 0)]}, ("i", "j"), "", "png").startswith(b"\x89PNG")


def test_plotting_without_matplotlib(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    with pytest.raises(PolyirError, match=r"pip install 'polyir\[plot\]'"):
        plot_points({}, ("i", "j"), "", "png")
