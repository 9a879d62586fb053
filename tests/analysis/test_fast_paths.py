"""The cheap tests of the analysis, held to the solver, to enumeration and to sympy."""

from itertools import product

import pytest
import slow_shapes
import sympy
from hypothesis import given
from hypothesis import strategies as st

import kernels
import polyir
from polyir.affine.conditions import Constraint, all_of, any_of
from polyir.affine.solve.solver import Solver
from polyir.analysis.loops import pairs
from polyir.analysis.loops.banks import BankProblem
from polyir.analysis.loops.plain_bounds import is_plainly_inside
from polyir.analysis.loops.ranges import few_points
from polyir.analysis.loops.trip_formulas import trip_text
from polyir.dialects.directives.partitions import Split
from polyir.testing.choices import Choices
from polyir.testing.oracles.nests import random_nest

factors = st.sampled_from((0, 0, 1, 1, -1, 2, 4))
sums = st.builds("%i * {} + %j * {} + {}".format, factors, factors, st.integers(-3, 6))
divisions = st.builds(
    "({}) {} {}".format, sums, st.sampled_from(("mod", "floordiv", "ceildiv")), st.integers(2, 4)
)
indices = sums | divisions | st.builds("{} + {}".format, sums, divisions)
tests = st.builds("{} - {} {} 0".format, indices, st.integers(0, 3), st.sampled_from((">=", "==")))
guards = st.just("0 == 0") | tests | st.builds("{}, 5 - ({}) >= 0".format, tests, indices)
outer_loops = st.sampled_from(("0 to 6", "1 to 12 step 3", "-4 to 9 step 4"))
inner_loops = st.sampled_from(
    (
        "0 to 4",
        "1 to 8 step 2",
        "affine_map<(i) -> (i)>(%i) to 3",
        "affine_map<(i) -> (i)>(%i) to min affine_map<(i) -> (i + 3, 8)>(%i)",
        "max affine_map<(i) -> (i - 2, 1)>(%i) to 7 step 2",
        "affine_map<(i) -> (i floordiv 2)>(%i) to affine_map<(i) -> (i)>(%i)",
    )
)


@st.composite
def nests(draw):
    """An outer loop around two inner ones, with guarded accesses to one array."""
    lines = ["func.func @f(%a: memref<12x12xi32>, %v: i32) {"]
    lines.append(f"affine.for %i = {draw(outer_loops)} {{")
    row, column = draw(indices), draw(indices)
    for _ in range(2):
        lines.append(f"affine.for %j = {draw(inner_loops)} {{")
        for _ in range(draw(st.integers(1, 2))):
            verb = "store %v," if draw(st.booleans()) else "load"
            place = f"{draw(st.just(row) | indices)}, {column} + {draw(st.integers(0, 4))}"
            guard = f"affine.if affine_set<(i, j) : ({draw(guards).replace('%', '')})>(%i, %j)"
            side = draw(st.sampled_from(("", "{ } else")))
            lines.append(f"{guard} {side} {{ affine.{verb} %a[{place}] : memref<12x12xi32> }}")
        lines.append("}")
    return "\n".join([*lines, "}", "return", "}"])


def nest_of(text):
    return polyir.analyze(text, noalias=True)[0]._nest


def check_candidates(nest):
    """Every pair that the solver lets meet must get through the cheap tests."""
    for loop, is_later in [(None, False), *product(nest.loops, (False, True))]:
        for group, rivals in pairs.rival_groups(nest, loop):
            kept = list(pairs.candidates(nest, group, rivals, loop, is_later))
            if is_later and group is rivals and pairs.keeps_to_its_slice(nest, group, loop):
                kept = []
            for source, sink in product(group, rivals):
                if (source.writes or sink.writes) and (source, sink) not in kept:
                    pair = pairs.Pair(nest, source, sink, loop)
                    point = pair.point([pair.later_in(loop)] if is_later else [])
                    assert point is None or pair.doubt()


layouts = st.sampled_from(
    (
        "",
        ", affine_map<(i, j) -> (0, j mod 4, i, j floordiv 4)>",
        ", affine_map<(i, j) -> (0, j mod 2, i, j floordiv 4)>",  # It gives two indices one place.
    )
)


@given(nests(), layouts)
def test_no_pair_that_meets_is_sieved_out(text, layout):
    check_candidates(nest_of(text.replace("xi32>", f"xi32{layout}>")))


def test_a_partitioned_array_is_sieved_too():
    layout = "xf32, affine_map<(i) -> (i mod 4, i floordiv 4)>>"
    nest = nest_of(slow_shapes.accesses(8).replace("xf32>", layout))
    assert list(pairs.candidates(nest, nest.accesses, nest.accesses, nest.loops[0], True)) == []


splits = st.builds(
    Split, st.sampled_from(("none", "cyclic", "block", "complete")), st.integers(2, 4)
)


@given(nests(), st.tuples(splits, splits), st.integers(1, 3), st.integers(1, 3))
def test_banks_that_plainly_fit_have_no_conflict(text, partition, factor, ports):
    nest = nest_of(text)
    loop = nest.loops[1]
    problem = BankProblem(nest, nest.accesses_in(loop), {loop: factor}, ports)
    assert not problem.plainly_fits(partition) or problem.search(partition) is None


@pytest.mark.parametrize("seed", range(8))
def test_the_sieve_on_views_and_narrow_arithmetic(seed):
    check_candidates(nest_of(random_nest(Choices.seeded(seed, 0), is_risky=True)))


def iterations(access):
    keys = [loop.key for loop in access.loops]
    points = [dict(zip(keys, at, strict=True)) for at in product(range(-5, 13), repeat=2)]
    return [at for at in points if all(each.holds_at(at) for each in access.facts.conditions)]


@given(nests())
def test_ranges_and_bounds_against_enumeration(text):
    nest = nest_of(text)
    for access in nest.accesses:
        ranges, points = nest.ranges(access.facts), iterations(access)
        assert not (ranges.is_empty and points)
        for index in [*access.subscripts, *[loop.variable for loop in access.loops]]:
            low, high = ranges.of(index)
            assert all(low <= index.value_at(at) <= high for at in points)
        if is_plainly_inside(nest, access):
            assert all(0 <= each.value_at(at) < 12 for each in access.subscripts for at in points)


def test_ranges_prove_every_access_of_the_kernels_and_the_solver_agrees():
    for function in polyir.analyze(kernels.module(6, seed=3)):
        for access in function._nest.accesses:
            assert is_plainly_inside(function._nest, access)
            sizes = zip(access.subscripts, access.effect.memref.type.shape, strict=True)
            ways = [each for at, n in sizes for each in (at.scaled(-1).shifted(-1), at.shifted(-n))]
            outside = any_of([Constraint(each, False) for each in ways])
            assert Solver().find_point([*access.facts.conditions, outside]) is None


@pytest.mark.parametrize(("shape", "size"), [("accesses", 200), ("tiledmin", 6)])
def test_unrolled_and_tiled_loops_leave_the_solver_no_pair(shape, size):
    nest = nest_of(slow_shapes.SHAPES[shape][0](size))
    for loop in nest.loops:
        ((group, _),) = pairs.rival_groups(nest, loop)
        assert list(pairs.candidates(nest, group, group, loop, True)) == []


small = st.integers(-4, 4)


@given(st.tuples(small, small, small), st.integers(-9, 9), st.integers(1, 4), st.booleans())
def test_trip_counts_against_enumeration_and_their_text_against_sympy(weights, shift, step, is_cut):
    length = "i * {} + j * {} + n * {} + {}".format(*weights, shift)
    ends = f"min affine_map<(i, j)[n] -> ({length}{', 7' * is_cut})>(%i, %b2)[%n]"
    (function,) = polyir.analyze(
        f"""func.func @f(%n: index) {{
          affine.for %i = 0 to 3 {{ affine.for %b2 = 1 to 3 {{
            affine.for %k = 0 to {ends} step {step} {{ }}
          }} }}
          return
        }}"""
    )
    loop = function.loop("k")
    count = loop.trip_count
    assert str(loop._trips(trip_text)) == str(count)
    for i, j, n in ((0, 1, -9), (2, 1, 0), (0, 2, 1), (2, 2, 9)):
        end = weights[0] * i + weights[1] * j + weights[2] * n + shift
        values = dict(zip(sympy.symbols("i b2 n", integer=True), (i, j, n), strict=True))
        claimed = sympy.sympify(count).subs(values)
        assert claimed == len(range(0, min(end, 7) if is_cut else end, step))


@given(nests())
def test_few_points_against_enumeration(text):
    for access in nest_of(text).accesses:
        found = few_points(all_of(access.facts.conditions))
        assert found is None or found == iterations(access)


def test_nested_remainders_are_tried_and_the_solver_agrees():
    nest = nest_of(slow_shapes.nestedmod(10))
    (access,), (loop,) = nest.accesses, nest.loops
    pair = pairs.Pair(nest, access, access, loop)
    assert pair._is_deep
    for distance in (1, 7, 8):
        apart = Constraint(pair.gap(loop).shifted(-distance), True)
        tried, solved = pair.point([apart]), Solver().find_point([*pair.conditions, apart])
        assert (tried is None) == (solved is None) == (distance == 8)
