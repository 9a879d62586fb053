"""The affine loops around an op, one counter at a time."""

from __future__ import annotations

from polyir.affine.conditions import TRUE, Condition, all_of, at_least, less_than
from polyir.affine.expr import Expr
from polyir.affine.solve.extent import value_range
from polyir.analysis.values.facts import Facts
from polyir.ir.core import AFFINE_OPERANDS, AFFINE_SCOPE, ISOLATED, OPAQUE_OP, Op, Range, Value
from polyir.simplify.context import is_scope

_UNKNOWN_TRIPS = 64


class Level:
    """One counter of a loop. `outside` are the facts before it starts, and `inside` within."""

    def __init__(self, op: Op, bounds: Range, outside: Facts) -> None:
        model = outside.model
        self.op, self.bounds, self.outside, self.step = op, bounds, outside, bounds.step
        self.counter = model.expr_of(bounds.counter)
        self.name = self.counter.atoms[0].key
        self.lower, self.upper = model.results(bounds.lower), model.results(bounds.upper)
        self.inside = outside.assuming(outside.within(bounds))

    def runs(self) -> Condition:
        return all_of([less_than(start, end) for start in self.lower for end in self.upper])

    def fixed_trips(self) -> int | None:
        span = self.upper[0].minus(self.lower[0])
        if span.atoms or len(self.lower) + len(self.upper) > 2:
            return None
        return max(-(-span.constant // self.step), 0)

    def usual_trips(self) -> int:
        """An estimate."""
        spans = [end.minus(start) for start in self.lower for end in self.upper]
        known = [span.constant for span in spans if not span.atoms]
        if not known:
            low, high = extent(self.inside, TRUE, self.counter.minus(self.lower[0]))
            known = [_UNKNOWN_TRIPS * self.step if low is None or high is None else high // 2 + 1]
        return max(-(-min(known) // self.step), 1)


def extent(facts: Facts, condition: Condition, expr: Expr) -> tuple[int | None, int | None]:
    """Where the facts and the condition hold. None if it is unbounded, or if they never do."""
    start = facts.point_where(condition)
    if start is None:
        return None, None
    conditions = facts.model.with_axioms([*facts.conditions, condition])
    return value_range(conditions, expr, start.copy(), facts.solver)


def is_affine_loop(op: Op) -> bool:
    return op.definition.ranges is not None and op.has(AFFINE_OPERANDS)


def is_boundary(op: Op) -> bool:
    """No loop outside it is restructured for the sake of a guard within."""
    return op.has(ISOLATED | AFFINE_SCOPE | OPAQUE_OP)


def enclosing(op: Op) -> list[tuple[Op, int]]:
    """The ops around it within its function, outermost first, each with the region's number."""
    path: list[tuple[Op, int]] = []
    block = op.parent
    while block is not None and not is_scope(block.parent.parent):
        owner = block.parent.parent
        path.append((owner, owner.regions.index(block.parent)))
        block = owner.parent
    return path[::-1]


def facts_at(op: Op, top: Facts) -> Facts:
    facts = top
    for owner, region in enclosing(op):
        facts = facts.inside(owner, region)
    return facts


def levels_to(loop: Op, top: Facts) -> list[Level]:
    """Of the loop and of those around it, outermost first."""
    levels: list[Level] = []
    facts = top
    for owner, region in [*enclosing(loop), (loop, 0)]:
        if owner.definition.ranges is not None and is_affine_loop(owner):
            for bounds in owner.definition.ranges(owner):
                levels.append(Level(owner, bounds, facts))
                facts = levels[-1].inside
        else:
            facts = facts.inside(owner, region)
            levels = [] if is_boundary(owner) else levels
    return levels


def depth_of(value: Value, levels: list[Level]) -> int:
    """How many of the levels must be entered before the value exists."""
    owners: set[Op] = set()
    owner = value.parent_op()
    while owner is not None:
        owners.add(owner)
        owner = owner.parent_op()
    for index, level in enumerate(levels):
        if level.bounds.counter is value:
            return index + 1
    return len([level for level in levels if level.op in owners])


def tightest(bounds: list[Expr], sign: int, facts: Facts) -> list[Expr]:
    """Without those that the others make needless. `sign` is 1 for a maximum, -1 for a minimum."""
    kept = list(dict.fromkeys(bounds))
    for bound in kept.copy():
        others = [other for other in kept if other is not bound]
        beaten = [at_least(bound.scaled(sign), other.scaled(sign).shifted(1)) for other in others]
        if others and facts.excludes(all_of([*beaten])):
            kept = others
    return kept
