"""What could be done to a nest so that one constraint of a guard in it is decided.

These are only proposals: carrying out any of them keeps the program's meaning.
"""

from __future__ import annotations

from enum import Enum
from math import gcd, inf, lcm
from typing import NamedTuple

from polyir.affine.conditions import Constraint, all_of, any_of, conjuncts, less_than
from polyir.affine.expr import CEILDIV, FLOORDIV, MOD, ZERO, Expr, combine, constant
from polyir.analysis.loops.idle import is_idle
from polyir.analysis.values.facts import Facts
from polyir.analysis.values.integer_model import atoms_of
from polyir.analysis.values.loop_view import Loop
from polyir.analysis.values.to_affine_map import is_spellable
from polyir.ir.core import Value
from polyir.ir.nesting import enclosing, is_within

MAX_UNROLLING = 8


class Action(Enum):
    """A way to restructure a loop. Earlier ones are preferred."""

    RESTEP = 0  # The loop starts at `point`, and takes steps of `period`.
    SPLIT = 1  # The loop is cut at `point`.
    STRIP = 2  # The loop is cut into runs that each span `period`.
    VERSION = 3  # The loop goes in both branches of a guard on `constraints`.
    UNSWITCH = 4  # The loop goes in both branches of a guard on the value that one in it tests.
    FLOOR = 5  # The loop ends at `point`, which is its end but never below its start.


class Plan(NamedTuple):
    """An action on the loop at `depth` of a nest.

    One with `further` copies decides nothing yet: it prepares for plans that make those.
    """

    action: Action
    depth: int
    point: Expr = ZERO
    period: int = 0
    constraints: tuple[Constraint, ...] = ()
    further: int = 0


def priority(plan: Plan, loop: Loop) -> tuple[int, int, int, float]:
    """Return a plan's rank. Outer loops go first, so that only their main part is split further."""
    gaps = [plan.point.minus(end) for end in loop.lower + loop.upper]
    margin = min([abs(gap.constant) for gap in gaps if not gap.atoms], default=inf)
    return len(enclosing(loop.op)), plan.depth, plan.action.value, -margin


KnownPlans = dict[tuple[str, Facts, int, bool], list[Plan]]


def plans_for(
    constraints: list[Constraint],
    facts: Facts,
    loops: tuple[Loop, ...],
    symbols: set[Value],
    known: KnownPlans,
) -> list[Plan]:
    """Return plans for the undecided constraints of a guard at which `facts` hold.

    The `symbols` can be computed before all the loops, wherever they stand. `known` keeps the
    plans for these loops from one guard to the next, as unrolled guards share constraints.
    """
    plans: list[Plan] = []
    deepest: list[int] = []
    variables = {loop.key for loop in loops}
    for constraint in constraints:
        names = constraint.variables()
        most, computed = 0, -1
        for name in names:
            value = facts.model.values[name]
            depth = 0 if value in symbols else _depth_of(value, loops)
            most, computed = (
                max(most, depth),
                computed if name in variables else max(computed, depth),
            )
        deepest.append(most)
        last = -1 if computed == most else most - 1  # It may use a value computed in that loop.
        for depth, loop in enumerate(loops):
            if loop.key in names:
                key = (constraint.key(), facts, depth, depth == last)
                if key not in known:
                    found = _Planner(constraint, facts, loop, depth).plans(depth == last)
                    known[key] = [plan for plan in found if _is_spellable(plan)]
                plans += known[key]
    for depth, loop in enumerate(loops):
        invariant = [c for index, c in enumerate(constraints) if deepest[index] <= depth]
        if invariant and loop.inside.leaves_open(all_of([*invariant])):
            plan = Plan(Action.VERSION, depth, constraints=tuple(invariant))
            plans += [plan] if _is_spellable(plan) else []
    return plans


def _is_spellable(plan: Plan) -> bool:
    return is_spellable([plan.point, constant(plan.period), *[c.expr for c in plan.constraints]])


def cuts_for(constraint: Constraint, facts: Facts, loop: Loop) -> list[Plan]:
    """Return plans for a loop whose bounds may divide any number, as those of an `scf.for` may."""
    if not is_spellable([constraint.expr]):
        return []
    plans = _Planner(constraint, facts, loop, 0, True).plans(True)
    return [plan for plan in plans if plan.action is not Action.VERSION]


def _depth_of(value: Value, loops: tuple[Loop, ...]) -> int:
    """Return how many of the loops must be entered before the value exists."""
    for index, loop in enumerate(loops):
        if loop.value is value:
            return index + 1
    return len([loop for loop in loops if is_within(value, loop.op)])


def _boundaries(constraint: Constraint) -> list[Expr]:
    """Return expressions whose signs are all that the constraint can change with."""
    found: list[Expr] = []
    for expr in [constraint.expr.shifted(-k) for k in range(2 if constraint.is_equality else 1)]:
        expr = Constraint(expr, False).tightened().expr
        while len(expr.atoms) == 1 and expr.atoms[0].kind in (FLOORDIV, CEILDIV):
            atom = expr.atoms[0]  # Now `e floordiv d >= m` becomes `e >= d*m`.
            least = -expr.constant if expr.coefficients[0] > 0 else expr.constant + 1
            start = (
                atom.divisor * least if atom.kind == FLOORDIV else atom.divisor * (least - 1) + 1
            )
            expr = Constraint(atom.operands[0].shifted(-start), False).tightened().expr
        found.append(expr)
    return found


def _period(expr: Expr, name: str) -> int:
    """Return the least step of the variable that adds a constant to the expression."""
    period = 1
    for atom in expr.atoms:
        if atom.operands and name in atoms_of([atom.operands[0]]):
            dividend = atom.operands[0]
            inner = _period(dividend, name)
            period = lcm(
                period, inner * atom.divisor // gcd(atom.divisor, _drift(dividend, name, inner))
            )
    return period


def _drift(expr: Expr, name: str, period: int) -> int:
    origin = dict.fromkeys(Constraint(expr, False).variables(), 0)
    return expr.value_at(origin | {name: period}) - expr.value_at(origin)


def _is_multiple(expr: Expr, divisor: int) -> Constraint:
    return Constraint(combine(MOD, expr, constant(divisor)), True)


class _Planner:
    def __init__(
        self,
        constraint: Constraint,
        facts: Facts,
        loop: Loop,
        depth: int,
        divides_freely: bool = False,
    ) -> None:
        self._divides_freely = divides_freely
        self._further = 2 if constraint.is_equality else 1
        self._constraint, self._facts, self._loop, self._depth = constraint, facts, loop, depth
        self._start = loop.lower[0]
        self._offset = loop.variable.minus(self._start)

    def plans(self, is_last: bool) -> list[Plan]:
        """Return the plans. With `is_last`, the constraint uses only the loop's own variable."""
        loop, expr = self._loop, self._constraint.expr
        boundaries = _boundaries(self._constraint)
        if not any(boundary.divides_or_multiplies(loop.key) for boundary in boundaries):
            if not is_last:
                return self._around_narrow_side()
            opened = [
                each for each in boundaries if loop.inside.leaves_open(Constraint(each, False))
            ]
            return [plan for boundary in opened for plan in self._at_boundary(boundary)]
        period = _period(expr, loop.key)
        if len(loop.lower) > 1 or _drift(expr, loop.key, period):
            return self._at_first_change() if is_last and len(loop.lower) == 1 else []
        return self._by_period(lcm(period, loop.step), is_last)

    def _split(self, point: Expr) -> list[Plan]:
        is_real = self._loop.inside.leaves_open(less_than(self._loop.variable, point))
        return [Plan(Action.SPLIT, self._depth, point)] if is_real else []

    def _at_boundary(self, boundary: Expr) -> list[Plan]:
        """Split where `a*variable + rest` changes its sign."""
        loop = self._loop
        if boundary.coefficient(loop.key) < 0:
            boundary = boundary.scaled(-1).shifted(-1)
        if loop.step > 1 and len(loop.lower) > 1:
            return []  # Which values the variable takes depends on which bound it starts from.
        origin = self._start if loop.step > 1 else ZERO
        divisor = boundary.coefficient(loop.key) * loop.step
        shortfall = boundary.substitute({loop.key: origin}).scaled(-1)
        return self._at_quotient(origin, loop.step, shortfall.shifted(divisor - 1), divisor)

    def _at_quotient(self, origin: Expr, factor: int, dividend: Expr, divisor: int) -> list[Plan]:
        """Split at `origin + factor * (dividend floordiv divisor)`, with no negative dividend.

        If the facts do not bound it, a version of the loop in which they do comes first.
        """
        loop = self._loop
        if dividend.content() % divisor == 0 or self._divides_freely:
            return self._split(origin.plus(combine(FLOORDIV, dividend, constant(divisor)), factor))
        for sign, each in ((1, dividend), (-1, dividend.scaled(-1).shifted(divisor - 1))):
            least = loop.outside.extent(each)[0]
            if least is not None:
                lift = max(-(least // divisor), 0)
                quotient = combine(FLOORDIV, each.shifted(lift * divisor), constant(divisor))
                return self._split(origin.plus(quotient.shifted(-lift), sign * factor))
        runs = [part for part in conjuncts(loop.runs()) if isinstance(part, Constraint)]
        if loop.outside.extent(dividend, loop.runs()) == (None, None):
            runs = [Constraint(dividend, False)]
        undecided = tuple([part for part in runs if loop.outside.leaves_open(part)])
        plan = Plan(Action.VERSION, self._depth, constraints=undecided, further=self._further)
        return [plan] if undecided else []

    def _sides(self) -> list[tuple[int | None, int | None]]:
        sides = (self._constraint, self._constraint.negated())
        return [self._facts.extent(self._offset, side) for side in sides]

    def _around_narrow_side(self) -> list[Plan]:
        """Set apart the few iterations in which it can be true, or those in which it can fail."""
        loop = self._loop
        if len(loop.lower) > 1:
            return []
        length = loop.inside.extent(self._offset)[1]
        plans: list[Plan] = []
        for low, high in self._sides():
            if (
                low is not None
                and high is not None
                and (length is None or 2 * (high - low) < length)
            ):
                plans += self._split(self._start.shifted(low)) or self._split(
                    self._start.shifted(high + loop.step)
                )
        return plans

    def _at_first_change(self) -> list[Plan]:
        change = max([low or 0 for low, _ in self._sides()])
        return self._split(self._start.shifted(change)) if change else []

    def _by_period(self, period: int, is_last: bool) -> list[Plan]:
        loop, constraint = self._loop, self._constraint
        length, trips = period // loop.step, loop.fixed_trips()
        if length == 1:
            first = constraint.substitute({loop.key: self._start})
            is_useful = is_last and loop.inside.leaves_open(first)
            return [Plan(Action.VERSION, self._depth, constraints=(first,))] if is_useful else []
        plans = self._as_step(period) if is_last else []
        if loop.inside.implies(less_than(self._offset, constant(period))):
            is_short = trips is not None and trips <= MAX_UNROLLING
            peeled = self._split(self._start.shifted(loop.step)) if is_short else []
            return plans + ((self._at_first_change() if is_last else []) or peeled)
        if length > MAX_UNROLLING and not (is_last and self._at_first_change()):
            return plans
        last = loop.variable.shifted(period - loop.step)
        whole = all_of([less_than(last, end) for end in loop.upper])
        if len(loop.upper) == 1 and not loop.inside.assuming(
            _is_multiple(self._offset, period)
        ).implies(whole):
            self._further = min(length, MAX_UNROLLING) + 2
            span = loop.upper[0].minus(self._start).shifted(loop.step - 1)
            remainder = self._at_quotient(self._start, period, span, period)
            if remainder:  # A test of a sign pays only if the guard is then sure to go.
                return plans + [each for each in remainder if is_last or not each.further]
        return [*plans, Plan(Action.STRIP, self._depth, period=period)]

    def _as_step(self, period: int) -> list[Plan]:
        """Change the step, if only the evenly spaced iterations that meet the constraint matter."""
        loop, constraint = self._loop, self._constraint
        if not is_idle(loop.op, loop.inside.assuming(constraint.negated())):
            return []
        starts = [self._start.shifted(self._sides()[0][0] or 0)]
        expr = constraint.expr
        if len(expr.atoms) == 1 and expr.atoms[0].kind == MOD and loop.step == 1:
            dividend = expr.atoms[0].operands[0].substitute({loop.key: self._start})
            dividend = dividend.shifted(period - 1 + expr.constant * expr.coefficients[0])
            least = loop.outside.extent(dividend)[0]
            if least is not None:
                lifted = dividend.shifted(period * max(-(least // period), 0))
                starts.append(
                    self._start.shifted(period - 1).minus(combine(MOD, lifted, constant(period)))
                )
        for start in starts:
            gone = loop.variable.minus(start)
            hit = all_of([_is_multiple(gone, period), Constraint(gone, False)])
            if loop.inside.implies(any_of([constraint.negated(), hit])) and loop.inside.assuming(
                hit
            ).implies(constraint):
                return [Plan(Action.RESTEP, self._depth, start, period)]
        return []
