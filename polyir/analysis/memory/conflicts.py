"""May two ops of one block touch the same memory, with one of them writing?

Both run once each time their block runs. So the values around them are the same variables
in both, and those defined inside them, loop counters above all, are separate variables.
"""

from __future__ import annotations

from typing import Final

from polyir.affine.conditions import Condition, Constraint
from polyir.affine.solve.solver import Point
from polyir.analysis.memory.accesses import overlap
from polyir.analysis.memory.aliasing import Aliasing
from polyir.analysis.memory.footprints import Access, Footprint
from polyir.analysis.values.facts import Facts
from polyir.ir.core import Op
from polyir.support.errors import UndecidedError

# Causes of a conflict.
UNKNOWN_EFFECTS: Final = 0  # of `first`
SAME_ARRAY: Final = 1
POSSIBLE_ALIAS: Final = 2
TOO_COSTLY: Final = 3
USES_VALUE: Final = 4  # `second` uses a result of `first`


class Conflict:
    """`point` is an iteration in which the two ops meet, where that is known."""

    __slots__ = ("arrays", "cause", "first", "point", "second")

    def __init__(self, cause: int, first: Op, second: Op) -> None:
        self.cause = cause
        self.first = first
        self.second = second
        self.arrays = ("", "")
        self.point: Point | None = None


class ConflictFinder:
    """For ops under `facts`. After `budget` pairs of accesses, everything conflicts."""

    def __init__(self, aliasing: Aliasing, facts: Facts, budget: int) -> None:
        self._aliasing = aliasing
        self._facts = facts
        self._budget = budget

    def between(self, first: Footprint, second: Footprint) -> Conflict | None:
        if first.bound is None or second.bound is None:
            return None
        if first.unknown is not None:
            return Conflict(UNKNOWN_EFFECTS, first.unknown, second.bound)
        if second.unknown is not None:
            return Conflict(UNKNOWN_EFFECTS, second.unknown, first.bound)
        for root, accesses in first.accesses.items():
            for other_root, others in second.accesses.items():
                if not self._aliasing.are_separate(root, other_root):
                    conflict = self._among(accesses, others)
                    if conflict is not None:
                        return conflict
        return None

    def _among(self, accesses: list[Access], others: list[Access]) -> Conflict | None:
        for access in reversed(accesses):
            for other in others:
                if access.writes or other.writes:
                    conflict = self._of_pair(access, other)
                    if conflict is not None:
                        conflict.arrays = (access.root.name, other.root.name)
                        return conflict
        return None

    def _of_pair(self, first: Access, second: Access) -> Conflict | None:
        self._budget -= 1
        if self._budget < 0:
            return Conflict(TOO_COSTLY, first.op, second.op)
        meeting: list[Condition] = []
        if first.root is second.root and first.location and second.location:
            meeting = overlap(first.location, second.location)
        if any(_is_plainly_false(condition) for condition in meeting):
            return None
        facts = self._facts
        conditions = first.facts.conditions + second.facts.conditions[len(facts.conditions) :]
        try:
            point = facts.solver.find_point(facts.model.with_axioms(conditions + meeting))
        except UndecidedError:
            return Conflict(TOO_COSTLY, first.op, second.op)
        if point is None:
            return None
        conflict = Conflict(
            SAME_ARRAY if first.root is second.root else POSSIBLE_ALIAS, first.op, second.op
        )
        conflict.point = point if meeting else None
        return conflict


def _is_plainly_false(condition: Condition) -> bool:
    constant = isinstance(condition, Constraint) and not condition.expr.atoms
    return constant and not condition.holds_at({})
