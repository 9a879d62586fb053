"""The algebra of relations and unions, held to islpy and to enumeration."""

import operator
import pickle
import random
from collections import Counter

import islpy
import pytest
from hypothesis import settings

from polyir.affine import IntegerSet, Relation, UnionRelation, UnionSet, parse
from support.unions import TUPLES, N, points_of, random_union

ROUNDS = settings().max_examples // 12


def _order(compare):
    def of_sets(a, b):
        same = [(x, y) for x in a for y in b if (x[0], len(x[1])) == (y[0], len(y[1]))]
        return {(x, y) for x, y in same if compare(x[1], y[1])}

    def of_relations(a, b):
        times = of_sets({t for _, t in a}, {t for _, t in b})
        return {(x, y) for x, s in a for y, t in b if (s, t) in times}

    return of_sets, of_relations


def _extreme(choose):
    def of_relations(a):
        groups = {}
        for x, y in a:
            groups.setdefault((x, y[0], len(y[1])), []).append((x, y))
        return {choose(group) for group in groups.values()}

    return lambda a: {y for _, y in of_relations({(0, y) for y in a})}, of_relations


def _deltas(a):
    same = [(x, y) for x, y in a if (x[0], len(x[1])) == (y[0], len(y[1]))]
    return {(x[0], tuple(map(operator.sub, y[1], x[1]))) for x, y in same}


def _then(a, b):
    return {(x, z) for x, y in a for w, z in b if y == w}


# Each row has the operands (s for a set, r for a relation), our method, isl's, and the meaning.
OPERATIONS = [
    *[
        (kinds, ours, isls, meaning)
        for kinds in ("ss", "rr")
        for ours, isls, meaning in (
            ("__and__", "intersect", operator.and_),
            ("__or__", "union", operator.or_),
            ("__sub__", "subtract", operator.sub),
        )
    ],
    ("r", "domain", "domain", lambda a: {x for x, _ in a}),
    ("r", "range", "range", lambda a: {y for _, y in a}),
    ("r", "inverse", "reverse", lambda a: {(y, x) for x, y in a}),
    ("r", "wrap", "wrap", lambda a: a),
    ("r", "deltas", "deltas", _deltas),
    ("s", "identity", "identity", lambda a: {(x, x) for x in a}),
    ("rr", "then", "apply_range", _then),
    ("rr", "compose", lambda a, b: b.apply_range(a), lambda a, b: _then(b, a)),
    ("rs", "restrict", "intersect_domain", lambda a, s: {p for p in a if p[0] in s}),
    (
        "rs",
        lambda a, s: a.restrict(outputs=s),
        "intersect_range",
        lambda a, s: {p for p in a if p[1] in s},
    ),
    ("rs", "image", lambda a, s: s.apply(a), lambda a, s: {y for x, y in a if x in s}),
    ("rs", "preimage", lambda a, s: s.apply(a.reverse()), lambda a, s: {x for x, y in a if y in s}),
    ("ss", "product", "product", lambda a, b: {(x, y) for x in a for y in b}),
    (
        "ss",
        lambda a, b: a.product(b).unwrap(),
        islpy.UnionMap.from_domain_and_range,
        lambda a, b: {(x, y) for x in a for y in b},
    ),
    ("rr", "product", "product", None),
    (
        "rr",
        "range_product",
        "range_product",
        lambda a, b: {(x, (y, z)) for x, y in a for w, z in b if x == w},
    ),
    (
        "rr",
        "domain_product",
        "domain_product",
        lambda a, b: {((x, w), y) for x, y in a for w, z in b if y == z},
    ),
    *[
        (kinds, f"lex_{name}", f"lex_{name}_union_{word}", _order(getattr(operator, name))[k])
        for name in ("lt", "le", "gt", "ge")
        for k, (kinds, word) in enumerate((("ss", "set"), ("rr", "map")))
    ],
    *[
        (kinds, name, name, _extreme(choose)[k])
        for name, choose in (("lexmin", min), ("lexmax", max))
        for k, kinds in enumerate("sr")
    ],
]


def _call(method, first, *rest):
    return getattr(first, method)(*rest) if isinstance(method, str) else method(first, *rest)


def drawn(kinds, seed, is_single):
    """Returns our operands, islpy's, and their points. Singles mostly have tuples that meet."""
    rng, found = random.Random(seed), []
    named = [each for each in TUPLES if each[0] and (each[0], each[1]) != ("A", 2)]
    favourite = rng.choice(named)
    for kind in kinds:
        arity = 1 + (kind == "r")
        sides = [favourite if rng.random() < 0.85 else rng.choice(named) for _ in range(arity)]
        text, points = random_union(rng, arity, [sides] if is_single else None)
        read = parse if is_single else (UnionSet, UnionRelation)[arity - 1].parse
        found.append((read(text), (islpy.UnionSet, islpy.UnionMap)[arity - 1](text), points))
    return zip(*found, strict=True)


def in_isl(found):
    is_relation = isinstance(found, Relation | UnionRelation)
    return (UnionRelation if is_relation else UnionSet)(found).to_islpy()


@pytest.mark.parametrize("is_single", [True, False])
@pytest.mark.parametrize("number", range(len(OPERATIONS)))
def test_each_operation(number, is_single):
    kinds, method, isl_method, meaning = OPERATIONS[number]
    for seed in range(ROUNDS // 2):
        ours, isls, points = drawn(kinds, f"{number} {seed}", is_single)
        if method == "deltas" and is_single and not _deltas(points[0]):
            continue
        found = _call(method, *ours)
        assert in_isl(found).is_equal(_call(isl_method, *isls)), ours
        assert in_isl(parse(str(found))).is_equal(in_isl(found)) if found._members() else True
        if meaning is not None and len(meaning(*points)) < 150:
            assert points_of(found.simplify()) == meaning(*points), ours


@pytest.mark.parametrize("is_single", [True, False])
@pytest.mark.parametrize("kinds", ["ss", "rr"])
def test_questions(kinds, is_single):
    for seed in range(2 * ROUNDS):
        (a, b), (isl_a, isl_b), (points, _) = drawn(kinds, seed, is_single)
        assert (a & b).is_empty() == isl_a.intersect(isl_b).is_empty()
        assert a.implies(b) == isl_a.is_subset(isl_b)
        assert a.is_equal(b) == isl_a.is_equal(isl_b)
        assert a.is_equal((a - b) | (a & b))
        assert in_isl(a.simplify(b) & b).is_equal(isl_a.intersect(isl_b))
        assert points_of(a.fix(n=N)) == points
        assert a.fix(n=N).count() == len(points)
        point = a.fix(n=N).sample()
        flat = {tuple(p[1]) if kinds == "ss" else p[0][1] + p[1][1] for p in points}
        assert point is None if not points else tuple(point.values()) in flat
        for copy in (pickle.loads(pickle.dumps(a)), type(a).from_islpy(a.to_islpy())):
            assert copy.is_equal(a)
        assert pickle.loads(pickle.dumps(a)) == a


@pytest.mark.parametrize("is_single", [True, False])
def test_closures_and_injectivity(is_single):
    exact = 0
    for seed in range(2 * ROUNDS):
        (steps,), (isls,), (pairs,) = drawn("r", seed, is_single)
        assert steps.is_injective() == isls.is_injective()
        paths = set(pairs)
        while more := _then(paths, pairs) - paths:
            paths |= more
        found, is_exact = steps.fix(n=N).transitive_closure()
        assert points_of(found) == paths if is_exact else points_of(found) >= paths
        exact += is_exact
    assert exact


def test_a_closure_that_is_not_affine_says_so():
    found, is_exact = Relation.parse("{ [i] -> [2i] : i > 0 }").transitive_closure()
    assert not is_exact
    assert Relation.parse("{ [3] -> [24] }").implies(found)
    found, is_exact = parse("[n] -> { S[i] -> S[i + 1] : 0 <= i < n }").transitive_closure()
    assert is_exact
    assert found.is_equal("[n] -> { S[i] -> S[j] : 0 <= i < j <= n }")


@pytest.mark.parametrize("is_single", [True, False])
def test_the_count_for_each_input(is_single):
    for seed in range(ROUNDS):
        (relation,), _, (pairs,) = drawn("r", seed, is_single)
        counts, expected = relation.count_outputs(), Counter(x for x, _ in pairs)
        if is_single:
            counts = {relation.domain()._space.header(): counts}
        for header, formula in counts.items():
            inputs = IntegerSet.parse(f"{{ {header} }}")
            box = " and ".join(f"-2 <= {name} <= 2" for name in inputs.dims) or "true"
            for point in inputs & box:
                values = dict(zip(inputs.dims, point, strict=True), n=N)
                assert formula.subs(values) == expected[header.partition("[")[0], point]


@pytest.mark.parametrize("kind", "sr")
def test_an_optimum_as_a_function(kind):
    for seed in range(2 * ROUNDS):
        (found,), _, (points,) = drawn(kind, seed, True)
        pairs = points if kind == "r" else {(("", ()), point) for point in points}
        for function, choose in ((found.lexmin_map(), min), (found.lexmax_map(), max)):
            for x in sorted({x for x, _ in pairs})[:4]:
                assert function(*x[1], n=N) == choose(y[1] for w, y in pairs if w == x)
            assert function(*[9] * len(function.dims), n=N) is None or not function.dims
            assert pickle.loads(pickle.dumps(function)) == function
        assert found.lexmin().is_equal(str(found.lexmin_map()))


def test_rows_give_the_same_points():
    for seed in range(3 * ROUNDS):
        (found,), _, (points,) = drawn("s", seed, True)
        seen = []
        for columns, equalities, inequalities in found.to_rows():
            piece = IntegerSet.from_rows(equalities, inequalities, dims=columns).fix(n=N)
            seen += [point[: len(found.dims)] for point in piece]
        assert sorted(seen) == sorted(values for _, values in points)


def test_symbolic_bounds():
    band = IntegerSet.parse("[n, w] -> { [i, j] : 0 <= i, j < n and i - w <= j and j >= 0 }")
    least, greatest = band.symbolic_bounds("i - j")
    for n, w in ((5, 2), (3, 7), (1, 0), (4, -3)):
        values = [i - j for i, j in band.fix(n=n, w=w)]
        assert (least(n, w), greatest(n, w)) == ((min(values),), (max(values),))
    assert least(0, 0) is None
    assert IntegerSet.parse("[n] -> { [i] : i >= n }").symbolic_bounds("i")[1] is None


def test_simplified_conjunctions_are_equal_and_irredundant():
    rng, names = random.Random(5), ["i", "j", "k", "n"]
    for _ in range(30 * ROUNDS):
        rows = [
            " + ".join(
                f"{rng.choice((1, 1, -1, -1, 2, -2, 3))}*{x}" for x in rng.sample(names, size)
            )
            + f" {rng.choice(('>=', '>=', '>=', '='))} {rng.randint(-2, 2)}"
            for size in rng.choices((1, 1, 2, 2, 3), k=rng.randint(1, 7))
        ]
        split = rng.choice((0, 0, 1, 2))
        given, text = (
            f"[n] -> {{ [i, j, k] : {' and '.join(part)} }}"
            for part in (rows[:split], rows[split:])
        )
        found, context = parse(text).simplify(given), islpy.Set(given)
        assert found.to_islpy().intersect(context).is_equal(islpy.Set(text).intersect(context)), (
            text
        )
        parts = getattr(found._condition, "parts", ())
        for k in range(len(parts)):
            fewer = parse(text)
            fewer._condition = type(found._condition)(parts[:k] + parts[k + 1 :])
            assert not (fewer & given).is_equal(found & given), (text, given)
