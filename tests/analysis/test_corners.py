"""The fast path of facts, against enumeration."""

import itertools

from hypothesis import given, settings
from hypothesis import strategies as st

from polyir.affine.conditions import TRUE, Constraint, all_of, any_of, at_least
from polyir.affine.expr import CEILDIV, FLOORDIV, MOD, combine, constant, variable
from polyir.affine.solve.solver import Solver
from polyir.analysis.values.facts import Facts
from polyir.analysis.values.integer_model import IntegerModel

NAMES, REACH = ("x", "y", "z"), 3
POINTS = [
    dict(zip(NAMES, p, strict=True)) for p in itertools.product(range(-REACH, REACH + 1), repeat=3)
]
BOX = [at_least(constant(REACH), variable(name).scaled(sign)) for name in NAMES for sign in (1, -1)]


@st.composite
def expressions(draw):
    expr = constant(draw(st.integers(-6, 6)))
    for name in draw(st.lists(st.sampled_from(NAMES), max_size=2)):
        expr = expr.plus(variable(name), draw(st.integers(-3, 3)))
    for kind in draw(st.lists(st.sampled_from([MOD, MOD, FLOORDIV, CEILDIV]), max_size=2)):
        expr = combine(kind, expr, constant(draw(st.integers(1, 4))))
        expr = expr.scaled(draw(st.sampled_from([1, 1, -1, 2]))).shifted(draw(st.integers(-2, 2)))
    return expr


def step_of(name, sign, stride, residue):
    return Constraint(
        combine(MOD, variable(name).scaled(sign), constant(stride)).shifted(-residue), True
    )


constraints = st.builds(Constraint, expressions(), st.sampled_from([False] * 5 + [True]))
steps = st.builds(
    step_of, st.sampled_from(NAMES), st.sampled_from([1, -1]), st.integers(2, 4), st.integers(0, 1)
)
conditions = st.recursive(
    constraints,
    lambda inner: st.builds(
        lambda join, parts: join(parts),
        st.sampled_from([all_of, any_of]),
        st.lists(inner, max_size=3),
    ),
    max_leaves=4,
)


@settings(max_examples=500)
@given(st.lists(constraints | steps, max_size=4), conditions, expressions())
def test_facts_agree_with_enumeration(known, tested, objective):
    facts = Facts(IntegerModel(), Solver(), BOX, True)
    for each in known:
        assert facts.implies(TRUE)  # This builds the box that the next one starts from.
        facts = facts.assuming(each)
    points = [point for point in POINTS if all(each.holds_at(point) for each in known)]
    meeting = [point for point in points if tested.holds_at(point)]
    values = [objective.value_at(point) for point in meeting]
    assert facts.excludes(TRUE) == (not points)
    assert facts.excludes(tested) == (not meeting)
    assert facts.implies(tested) == (meeting == points)
    assert facts.any_point_where(tested) in (meeting or [None])
    assert facts.extent(objective, tested) == (min(values, default=None), max(values, default=None))
