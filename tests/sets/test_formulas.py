"""A count's formula under sympy's own functions."""

import pickle

import numpy as np
import pytest
import sympy

from polyir.affine import IntegerSet
from polyir.affine.count.formula import as_count
from polyir.affine.count.nodes import sum_of

N = sympy.Symbol("n", integer=True)
SETS = [
    "[n] -> { [i] : 0 <= 3i < n }",
    "[n] -> { [i] : 0 <= 49i < n }",
    "[n] -> { [i, j, k] : 0 <= k <= j <= i < n }",
    "[n] -> { [i, j] : 0 <= i, j < n and (2i + j) mod 3 = 0 }",
    "[n] -> { [i] : 0 <= i < 5 and i <= n or n <= 7i <= 2n }",
    "[n] -> { [i] : n = 2i }",
    "[n] -> { [a, b, c] : a, b, c >= 0 and 7a + 11b + 13c <= n }",
    "[n] -> { [i, j] : 0 <= i < n and 0 <= j < 2n and i mod 5 <= 2 and j mod 7 <= 3 }",
]


@pytest.mark.parametrize("text", SETS)
def test_lambdify_is_exact(text):
    points = IntegerSet.parse(text)
    formula, sizes = points.count(), range(-3, 60)
    expected = [formula.subs(N, n) for n in sizes]
    assert list(map(sympy.lambdify(N, formula, "math"), sizes)) == expected
    assert list(map(sympy.lambdify(N, formula, "math", dummify=True), sizes)) == expected
    assert sympy.lambdify(N, formula)(np.array(sizes)).tolist() == expected
    assert sympy.lambdify(N, formula, "math")(10**20 + 1) == points.fix(n=10**20 + 1).count()


def test_numpy_does_not_overflow_before_the_count_does():
    points = IntegerSet.parse("[n] -> { [a, b, c] : a, b, c >= 0 and 31a + 37b + 41c <= n }")
    function = sympy.lambdify(N, points.count())
    found = function(np.array([-5, 10**6, 10**8]))
    assert found.dtype == np.int64
    assert found.tolist() == [0, 3544648138558, points.fix(n=10**8).count()]
    assert function(np.int64(10**9)) == function(10**9) == points.fix(n=10**9).count()


@pytest.mark.parametrize("text", SETS)
def test_a_formula_survives_pickling_and_sympys_own_evaluation(text):
    formula = IntegerSet.parse(text).count()
    assert pickle.loads(pickle.dumps(formula)) == formula
    reread = sympy.sympify(str(formula), {"n": N})
    for n in (-2, 0, 1, 30, 101):
        assert reread.subs(N, n) == formula.subs(N, n) == formula.subs({"n": n})


def test_lambdify_takes_a_sum_of_thousands_of_terms():
    terms = [sympy.Mod(N, q, evaluate=False) for q in range(2, 4000)]
    function = sympy.lambdify(N, as_count(sum_of(terms)), "math", docstring_limit=0)
    assert function(5003) == sum(5003 % q for q in range(2, 4000))


def test_subs_goes_by_name():
    formula = IntegerSet.parse("[N, m] -> { [i, j] : 0 <= i < N and 0 <= 3j < m }").count()
    for copy in (formula, pickle.loads(pickle.dumps(formula))):
        assert copy.subs({"N": 10, "m": 7}) == copy.subs("m", 7).subs(sympy.Symbol("N"), 10) == 30
        assert copy.subs({"N": 10, "m": 7}, simultaneous=True) == 30
        assert (2 * copy + 1).subs({"N": 10, "m": 7}) == 61
        assert sympy.lambdify("m", copy.subs("N", 1), "math")(7) == 3


def test_a_formula_is_still_sympys():
    formula = IntegerSet.parse("[n] -> { [i, j] : 0 <= j <= i < n }").count()
    plain = sympy.Piecewise((N * (N + 1) / 2, N >= 1), (0, True))
    assert formula == plain
    assert plain == formula
    assert not formula != plain  # noqa: SIM202
    assert {plain: 1}[formula]
    assert formula - plain == 0
    for function in (str, sympy.srepr, sympy.latex, sympy.ccode, sympy.simplify, sympy.expand):
        assert function(formula) == function(plain)
