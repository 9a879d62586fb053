"""Counts with large coefficients and strides, held to enumeration and to recorded counts."""

import csv
import random

import numpy as np
import pytest
import sympy

from polyir.affine import IntegerSet
from polyir.affine.count import methods
from polyir.affine.count.counting import count_points
from polyir.affine.count.effort import Effort
from polyir.affine.count.lattices import reduced_basis
from polyir.affine.expr import constant
from polyir.affine.notation.reading import read_set
from polyir.affine.solve.solver import Solver
from polyir.support.errors import UnboundedError
from support import countable, outside

ASSUMPTIONS = ["n >= 3", "n % 2 == 0", "-1 <= n <= 7", "n < 0 or n > 4", "n == 6"]


@pytest.fixture
def only_cones(monkeypatch):
    """Make summation give up on everything that has a variable."""
    summed = methods._summed
    monkeypatch.setattr(
        methods, "_summed", lambda part, *rest: None if part.names else summed(part, *rest)
    )


def check_against_enumeration(family, seeds, assumptions=("0 == 0",)):
    for seed in seeds:
        rng = random.Random(seed)
        case, assumed = family(rng), rng.choice(assumptions)
        condition, given = (read_set(text, "<set>")[1] for text in (case.text(), assumed))
        formula = count_points(condition, case.dims, case.symbols, Solver(60), given)
        symbols = [sympy.Symbol(name, integer=True) for name in case.symbols]
        function = sympy.lambdify(symbols, formula, "math")
        for values in case.assignments(rng, 12):
            if eval(assumed, dict(values)):
                assert function(*values.values()) == case.enumerated(values), (case, values)
        fixed = condition.substitute({name: constant(value) for name, value in values.items()})
        assert count_points(fixed, case.dims, [], Solver(60)) == case.enumerated(values), case


@pytest.mark.parametrize("family", countable.FAMILIES)
def test_families_match_enumeration(family):
    check_against_enumeration(family, range(4))


@pytest.mark.parametrize("family", countable.FAMILIES)
def test_cones_alone_match_enumeration(family, only_cones):
    check_against_enumeration(family, range(4, 8))


@pytest.mark.parametrize("family", countable.FAMILIES)
def test_families_match_enumeration_under_assumptions(family):
    check_against_enumeration(family, range(8, 11), ASSUMPTIONS)


@pytest.mark.long
@pytest.mark.parametrize("family", countable.FAMILIES)
def test_more_of_each_family(family):
    check_against_enumeration(family, range(11, 36), ["0 == 0"] * 10 + ASSUMPTIONS)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        # A row that is implied for some values of the symbols, and binds for others.
        ("[n] -> { [a, b] : 0 <= a, b <= 3 and 2a + 3b <= n }", [0, 0, 1, 3, 7, 16]),
        # Four facets meet at each vertex.
        (
            "[n] -> { [x, y, z] : -n <= x + y + z, x + y - z, x - y + z, x - y - z <= n }",
            [0, 0, 1, 63, 377, 11521],
        ),
        # The polytope is flat, though no two rows say so.
        ("[n] -> { [a, b, c] : a <= b <= c <= a and 0 <= 2a <= n }", [0, 0, 1, 2, 4, 11]),
        # It has points only on the wall of a chamber.
        ("[n] -> { [a, b] : a >= n and b >= 3 and a + b <= 6 and a >= 6 - n }", [0, 0, 0, 1, 0, 0]),
    ],
)
def test_degenerate_polytopes(text, expected, only_cones):
    formula = IntegerSet.parse(text).count()
    assert [formula.subs("n", n) for n in (-7, -1, 0, 3, 6, 20)] == expected


@pytest.mark.parametrize("rows", ["0 <= 3i <= 5j + n", "0 <= 3i - 5j <= n"])
def test_cones_refuse_an_infinite_set(rows, only_cones):
    with pytest.raises(UnboundedError):
        IntegerSet.parse(f"[n] -> {{ [i, j] : {rows} }}").count()


@pytest.mark.parametrize("weights", [(1009, 1013), (211, 307, 401), (97, 113, 131, 173)])
def test_knapsacks_match_dynamic_programming(weights):
    ways = [1] * 20_001
    for weight in weights:
        for budget in range(weight, len(ways)):
            ways[budget] += ways[budget - weight]
    dims = ", ".join(f"x{k}" for k in range(len(weights)))
    load = " + ".join(f"{weight}x{k}" for k, weight in enumerate(weights))
    points = IntegerSet.parse(f"[n] -> {{ [{dims}] : {dims} >= 0 and {load} <= n }}")
    assert points.fix(n=20_000).count() == ways[-1]
    function = sympy.lambdify("n", points.count(), "math")
    assert [function(n) for n in range(0, 20_000, 97)] == ways[:20_000:97]


def test_basis_reduction_keeps_the_lattice_and_finds_its_short_vectors():
    rng = random.Random(0)
    for size in range(2, 7):
        basis = np.eye(size, dtype=int).astype(object)
        for _ in range(40):
            i, j = rng.sample(range(size), 2)
            basis[i] += rng.randint(-9, 9) * basis[j]
        reduced = sympy.Matrix(reduced_basis(basis.tolist(), Effort(Solver(), [])))
        assert abs(reduced.det()) == 1
        assert max(map(abs, reduced)) <= 2


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("[n, m] -> { [i, j] : 0 <= i < n and 0 <= j < m and (5i + 3j) mod 32 = 0 }", 700),
        ("[n] -> { [a, b, c] : a, b, c >= 0 and 7a + 11b + 13c <= n }", 800),
        ("[n] -> { [a, b, c, d] : 0 <= a <= b <= c <= d and a + b + c + d = n }", 200),
        ("[n] -> { [t, u, i, j] : 0 <= i, j < 32 and 0 <= 32u + j <= 32t + i < n }", 50),
    ],
)
def test_formulas_are_short(text, limit):
    assert len(str(IntegerSet.parse(text).count())) <= limit


@pytest.mark.long
def test_recorded_counts():
    with open(outside.shared("sets/counts.tsv")) as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    for row in rows:
        points = IntegerSet.parse(row["set"])
        formula = points.count(timeout=60)
        for k in "123":
            pairs = [pair.split("=") for pair in row[f"assignment{k}"].split(",")]
            values = {name: int(value) for name, value in pairs}
            assert formula.subs(values) == int(row[f"count{k}"]), row["id"]
            assert points.fix(**values).count(timeout=60) == int(row[f"count{k}"]), row["id"]
