"""May two ops of one block touch the same memory, with one of them writing?

Both run once each time their block runs. So the values around them are the same variables
in both, and those defined inside them, induction variables above all, are separate variables.
"""

from __future__ import annotations

from enum import Enum

from polyir.affine.conditions import Condition, all_of
from polyir.affine.solve.solver import Point
from polyir.analysis.memory.accesses import Access, overlap
from polyir.analysis.memory.aliasing import Aliasing
from polyir.analysis.memory.footprints import Footprint
from polyir.analysis.values.facts import Facts
from polyir.ir.core import Op
from polyir.support.errors import LimitError, UndecidedError


class Cause(Enum):
    """Why two ops must keep their order."""

    UNKNOWN_EFFECTS = "the first has unknown effects"
    SAME_ARRAY = "they may touch one element"
    POSSIBLE_ALIAS = "their arrays may overlap"
    TOO_COSTLY = "proving them independent takes too long"
    USES_VALUE = "the second uses a result of the first"


class Hazard:
    """A reason for two ops to keep their order. They touch one element where `meeting` holds."""

    __slots__ = ("arrays", "cause", "first", "meeting", "second")

    def __init__(self, cause: Cause, first: Op, second: Op) -> None:
        self.cause = cause
        self.first = first
        self.second = second
        self.arrays = ("", "")
        self.meeting: tuple[Facts, Condition] | None = None

    def point(self) -> Point | None:
        """Return an iteration in which the ops meet, if one can be found."""
        try:
            return None if self.meeting is None else self.meeting[0].point_where(self.meeting[1])
        except UndecidedError:
            return None


class ConflictFinder:
    """Compares ops under `facts`. After `budget` pairs of accesses, everything conflicts."""

    def __init__(self, aliasing: Aliasing, facts: Facts, budget: int) -> None:
        self._aliasing = aliasing
        self._facts = facts
        self._budget = budget

    def between(self, first: Footprint, second: Footprint) -> Hazard | None:
        """Return why the ops of two footprints must keep their order, or None if they need not."""
        if first.bound is None or second.bound is None:
            return None
        if first.unknown is not None:
            return Hazard(Cause.UNKNOWN_EFFECTS, first.unknown, second.bound)
        if second.unknown is not None:
            return Hazard(Cause.UNKNOWN_EFFECTS, second.unknown, first.bound)
        for root, accesses in first.accesses.items():
            for other_root, others in second.accesses.items():
                if not self._aliasing.are_separate(root, other_root):
                    conflict = self._among(accesses, others)
                    if conflict is not None:
                        return conflict
        return None

    def _among(self, accesses: list[Access], others: list[Access]) -> Hazard | None:
        for access in reversed(accesses):
            is_queued = access.is_queued()
            for other in others:
                if is_queued or access.writes or other.writes:
                    conflict = self._of_pair(access, other)
                    if conflict is not None:
                        conflict.arrays = (access.root.name, other.root.name)
                        return conflict
        return None

    def _of_pair(self, first: Access, second: Access) -> Hazard | None:
        self._budget -= 1
        if self._budget < 0:
            return Hazard(Cause.TOO_COSTLY, first.op, second.op)
        meeting = [] if first.is_queued() else overlap(first, second, {})
        if meeting is None:
            return None
        try:
            both = all_of(second.facts.conditions[len(self._facts.conditions) :] + meeting)
            if first.facts.excludes(both):
                return None
        except (UndecidedError, LimitError):
            return Hazard(Cause.TOO_COSTLY, first.op, second.op)
        cause = Cause.SAME_ARRAY if first.root is second.root else Cause.POSSIBLE_ALIAS
        conflict = Hazard(cause, first.op, second.op)
        conflict.meeting = (first.facts, both) if meeting else None
        return conflict
