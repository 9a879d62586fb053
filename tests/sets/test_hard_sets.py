"""Sets that defeat isl, disjunctions that must stay closed, and the bounded search."""

import csv
import itertools
from pathlib import Path
from random import Random

import pytest

from polyir.affine import IntegerSet, UndecidedError
from polyir.affine.conditions import Constraint, all_of, any_of, at_least, conjuncts
from polyir.affine.expr import CEILDIV, FLOORDIV, MOD, combine, constant, variable
from polyir.affine.solve import bounded_search
from polyir.affine.solve.search_plan import make_plan
from polyir.affine.solve.solver import Solver, is_genuine

with Path(__file__).with_name("hard.tsv").open() as table:
    HARD = list(csv.DictReader(table, delimiter="\t"))
AMPLE = 60


@pytest.mark.parametrize("row", HARD, ids=lambda row: row["id"])
def test_hard_set_is_decided(row):
    points = IntegerSet.parse(row["set"])
    point = points.sample(timeout=AMPLE)
    assert (point is None) == (row["expected"] == "empty")
    assert point is None or point in points


def test_subset_sum_beyond_64_bits():
    random = Random(1)
    weights = [random.getrandbits(90) for _ in range(30)]
    total = " + ".join(f"{weight}*x{k}" for k, weight in enumerate(weights))
    box = " and ".join(f"0 <= x{k} <= 1" for k in range(30))
    point = IntegerSet.parse(f"{box} and {total} == {sum(weights[::2])}").sample(timeout=AMPLE)
    assert list(point.values()) == [1, 0] * 15


def random_expr(random, names, scale, depth):
    expr = constant(random.randint(-4, 4) * scale)
    for name in random.sample(names, random.randint(1, len(names))):
        expr = expr.plus(variable(name), random.randint(-3, 3) * scale + random.randint(0, 1))
    if depth:
        inner = random_expr(random, names, scale, depth - 1)
        divisor = constant(random.randint(2, 5) * random.choice([1, scale]))
        expr = expr.plus(combine(random.choice([MOD, FLOORDIV, CEILDIV]), inner, divisor))
    return expr


def random_condition(random, names, scale, depth):
    if depth == 0:
        expr = random_expr(random, names, scale, random.choice([0, 0, 1, 2]))
        return Constraint(expr, random.random() < 0.3)
    parts = [random_condition(random, names, scale, depth - 1) for _ in range(2)]
    return any_of(parts) if depth % 2 else all_of(parts)


def random_question(seed):
    """A condition on a small box, and all of its points."""
    random = Random(seed)
    names = list("abcd"[: random.randint(1, 4)])
    scale = random.choice([1, 1, 1 << 56, 1 << 70])
    parts, ranges = [], []
    for name in names:
        low = random.randint(-3, 1)
        ranges.append(range(low, low + random.randint(1, 5)))
        parts.append(at_least(variable(name), constant(low)))
        parts.append(at_least(constant(ranges[-1][-1]), variable(name)))
    for _ in range(random.randint(1, 3)):
        parts.append(random_condition(random, names, scale, random.choice([0, 0, 1, 3])))
    if seed % 2:
        expr = random_expr(random, names, scale, 0)
        inside = dict(zip(names, map(random.choice, ranges), strict=True))
        parts.append(Constraint(expr.shifted(-expr.value_at(inside)), True))
    condition = all_of(parts)
    grid = (dict(zip(names, values, strict=True)) for values in itertools.product(*ranges))
    return condition, [point for point in grid if condition.holds_at(point)]


def plan_for(condition):
    steps = make_plan(conjuncts(condition))
    while True:
        try:
            next(steps)
        except StopIteration as stop:
            return stop.value


@pytest.mark.parametrize("method", ["extend_assignments", "meet_in_the_middle"])
@pytest.mark.parametrize("chunk", [16, 1 << 15])
def test_bounded_search_agrees_with_enumeration(method, chunk, monkeypatch):
    monkeypatch.setattr(bounded_search, "_CHUNK", chunk)
    monkeypatch.setattr(bounded_search, "_TABLE", chunk // 4)
    outcomes = set()
    for seed in range(300):
        condition, points = random_question(seed)
        plan = plan_for(condition)
        steps = getattr(bounded_search, method)(plan)
        if steps is not None:
            found = [point for point in steps if point is not None]
            assert bool(found) == bool(points), seed
            assert all(point in points for point in found), seed
            outcomes.add((bool(points), plan.fits_int64))
    assert len(outcomes) == 4


def test_unbounded_set_gets_no_plan():
    assert plan_for(at_least(variable("i"), constant(0))) is None


def test_lazy_search_agrees_with_enumeration_on_a_long_trail():
    padding = [at_least(variable(f"p{k}"), constant(k)) for k in range(16)]
    for seed in range(300):
        condition, points = random_question(seed)
        point = Solver(AMPLE).find_point([*padding, condition])
        assert (point is not None) == bool(points), seed
        assert point is None or is_genuine([*padding, condition], point), seed


def test_negated_wide_conjunction():
    chain = IntegerSet.parse(" and ".join(f"x{k} <= x{k + 1}" for k in range(1000)))
    values = list((~chain).sample(timeout=AMPLE).values())
    assert values != sorted(values)
    assert chain.implies(chain, timeout=AMPLE)


@pytest.mark.parametrize(("count", "linked"), [(20, False), (200, False), (40, True)])
def test_unrelated_unions_do_not_multiply_a_conflict(count, linked):
    text = " and ".join(f"(x{k} < 0 or x{k} > 2)" for k in range(count))
    if linked:
        text += " and " + " + ".join(f"x{k}" for k in range(count)) + " <= a + slack"
    unions = IntegerSet.parse(text)
    assert unions.sample(timeout=AMPLE) in unions
    conflict = "(a < 0 or b < 0) and (a > 0 or b < 0) and (a < 0 or b > 0) and (a > 0 or b > 0)"
    assert IntegerSet.parse(f"{text} and {conflict}").is_empty(timeout=AMPLE)


def test_exponential_disjunctions_run_out_of_time():
    box = [f"n <= x{k} < n + 19" for k in range(20)]
    apart = [f"x{j} != x{k}" for j, k in itertools.combinations(range(20), 2)]
    with pytest.raises(UndecidedError, match="time limit"):
        IntegerSet.parse(" and ".join(box + apart)).is_empty(timeout=0.2)
