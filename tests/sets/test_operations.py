"""Each operation on sets, maps and relations, held to enumeration."""

import itertools
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from polyir.affine import (
    AffineMap,
    Expression,
    IntegerSet,
    Relation,
    SetError,
    UnboundedError,
    dims,
    eq,
    symbols,
)
from support.formulas import BOX, NAMES, boxed, enumerate_points, expressions, formulas, holds

some = settings(max_examples=settings().max_examples // 3)
any_boxed = boxed() | boxed(huge=True)
i, j = dims("i j")
(n,) = symbols("n")


def at(point):
    return dict(zip(NAMES, point, strict=True))


@some
@given(any_boxed, formulas())
def test_boolean_operations_and_iteration(first, second):
    a, b = IntegerSet.parse(first), IntegerSet.parse(second)
    assert list(a & b) == enumerate_points(f"({first}) and ({second})")
    assert list(a - b) == enumerate_points(f"({first}) and not ({second})")
    assert list((~a | b) & BOX) == enumerate_points(f"not ({first}) or ({second})")
    assert a.is_equal(b & BOX) == (enumerate_points(first) == enumerate_points(second))


@given(formulas(huge=True), st.tuples(*[st.integers()] * 3))
def test_membership(text, point):
    assert (point in IntegerSet(NAMES, text)) == holds(text, **at(point))


@some
@given(any_boxed)
def test_projection_and_its_complement(text):
    shadow = IntegerSet.parse(text).project("k i")
    expected = sorted({(k, i) for i, _, k in enumerate_points(text)})
    assert list(shadow) == expected
    assert shadow.count() == len(expected)
    assert len(list(~shadow & "-3 <= i, k <= 4")) == 64 - len(expected)


@some
@given(any_boxed, expressions(huge=True))
def test_bounds_and_extreme_points(text, objective):
    points, expected = IntegerSet.parse(text), enumerate_points(text)
    assert list(points.lexmin()) == expected[:1]
    assert list(points.lexmax()) == expected[-1:]
    if expected:
        values = [holds(objective, **at(point)) for point in expected]
        assert points.bounds(objective) == (min(values), max(values))


@some
@given(formulas() | formulas(huge=True), boxed())
def test_simplification_agrees_inside_the_context(text, context):
    simpler = IntegerSet(NAMES, text).simplify(given=context)
    assert list(simpler & context) == enumerate_points(f"({text}) and {context}")


@some
@given(boxed(), st.lists(expressions(), min_size=2, max_size=2), formulas(("x", "y")))
def test_maps(text, results, target):
    function, domain = AffineMap(NAMES, results), enumerate_points(text)
    images = [tuple(holds(result, **at(point)) for result in results) for point in domain]
    assert [function(*point) for point in domain] == images
    assert [function.canonical()(*point) for point in domain] == images
    assert list(function.image(text)) == sorted(set(images))
    assert function.is_injective(on=text) == (len(set(images)) == len(images))
    wanted = [p for p, (x, y) in zip(domain, images, strict=True) if holds(target, x=x, y=y)]
    assert list(function.preimage(IntegerSet("x y", target)) & text) == wanted
    swap = AffineMap("a b", ["b - a", "a // 2"])
    for composed in (swap.compose(function), AffineMap.parse(str(swap.compose(function)))):
        assert [composed(*point) for point in domain] == [(y - x, x // 2) for x, y in images]


@some
@given(formulas(("i", "j")), formulas(("i", "j")))
def test_relations_compose_and_invert(first, second):
    square = list(itertools.product(range(4), repeat=2))
    inner, outer = (Relation("i", "j", "0 <= i, j < 4", text) for text in (first, second))
    steps = [[(a, b) for a, b in square if holds(text, i=a, j=b)] for text in (first, second)]
    expected = sorted({(a, d) for a, b in steps[0] for c, d in steps[1] if b == c})
    assert list(outer.compose(inner).to_set()) == expected
    assert list(inner.inverse().to_set()) == sorted((b, a) for a, b in steps[0])


@given(st.lists(st.lists(st.integers(-5, 5), min_size=4, max_size=4), min_size=1, max_size=4))
def test_sets_from_rows(rows):
    box = [[sign * (k == axis) for k in range(3)] + [3] for axis in range(3) for sign in (1, -1)]
    points = IntegerSet.from_rows(np.array(rows[:1]), rows[1:] + box, dims=NAMES)
    texts = ["{}*i + {}*j + {}*k + {}".format(*row) for row in rows + box]
    expected = enumerate_points(
        " and ".join([f"{texts[0]} == 0"] + [f"{t} >= 0" for t in texts[1:]])
    )
    assert points.is_empty() == (not expected)
    assert list(points) == expected


def test_lexmin_depends_on_the_symbols():
    first = IntegerSet([i], i >= n, i >= 0, eq(i % 3, 0)).lexmin()
    assert [list(first.fix(n=value)) for value in (-5, 1, 6)] == [[(0,)], [(3,)], [(6,)]]


def test_unbounded_sets_say_so():
    assert (i >= 3).bounds(2 * i) == (6, None)
    assert IntegerSet.parse("-10^40 <= i <= 0").bounds(i) == (-(10**40), 0)
    for question in (list, IntegerSet.lexmax, IntegerSet.count):
        with pytest.raises(UnboundedError):
            question(i >= 3)


def test_python_traps_raise_and_show_what_to_write():
    with pytest.raises(TypeError, match=r"\(0 <= i\) & \(i < n\)"):
        assert 0 <= i < n
    with pytest.raises(TypeError, match=r"eq\(a, b\)"):
        IntegerSet([i], i == 3)
    with pytest.raises(TypeError, match=r"eq\(a, b\)"):
        (i != 3) & (i >= 0)
    with pytest.raises(SetError, match="not linear"):
        eq(i * j, 4)
    with pytest.raises(SetError, match="'j' is neither"):
        IntegerSet([i], i < j)


def test_semi_affine_maps_evaluate_and_compose():
    wrap = AffineMap.parse("affine_map<(d0)[s0] -> (d0 mod s0, d0 * s0)>")
    assert wrap.compose(AffineMap([i], [i - 9]))(2, s0=5) == (3, -35)


def test_numpy_integers_are_integers():
    assert (np.int64(2) * i + np.int8(1)).evaluate(i=np.int32(3)) == 7
    assert np.array([1, 2]) in (np.int64(0) <= i) & (i < j)


@pytest.mark.filterwarnings("ignore::polyir.affine.SpaceWarning")
def test_dimensions_match_by_name_and_else_by_position():
    points = IntegerSet.parse("[n] -> { [i, j] : i < j < n }")
    assert points.is_equal("[n] -> { [j, i] : i < j < n }")
    assert points.is_equal("affine_set<(d0, d1)[s0] : (d1 - d0 - 1 >= 0, s0 - d1 - 1 >= 0)>")
    assert not points.is_equal("[m] -> { [i, j] : i < j < m }")
    with pytest.raises(SetError, match="do not correspond"):
        points.implies("{ [j, k] }")


@pytest.mark.parametrize(
    "make",
    [
        lambda: Expression.parse("(i + 1) // 2"),
        lambda: IntegerSet.parse("[n] -> { S[i] : not exists (e : 2e < i < 3e < n) }"),
        lambda: IntegerSet.from_rows([[1, -2]]),
        lambda: AffineMap.parse("affine_map<(i)[n] -> (i mod 4 + n)>"),
        lambda: Relation.parse("{ [i] -> [j] : i < j }"),
    ],
)
def test_values_hash_pickle_and_repr_by_structure(make):
    value = make()
    assert {value, make(), pickle.loads(pickle.dumps(value)), eval(repr(value))} == {value}


def test_threads_share_a_set():
    points = IntegerSet.parse("{ [i] : exists (a, b : 0 <= a, b and i = 3a + 5b) }")
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda value: (value,) in ~points, range(12)))
    assert [value for value in range(12) if found[value]] == [1, 2, 4, 7]
