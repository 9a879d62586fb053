"""Sorts the guards of a block into classes whose conditions are equivalent or complementary."""

from __future__ import annotations

from typing import Final

from polyir.affine.conditions import Condition, all_of
from polyir.affine.solve.solver import Point
from polyir.analysis.memory.footprints import Footprint
from polyir.analysis.values.facts import Facts
from polyir.ir.core import Op

# Conditions that differ in their canonical form are compared with this many recent classes,
# which keeps the time linear.
_WINDOW: Final = 64


class GuardClass:
    """Guards with one condition or its opposite. `opposite` says which the `latest` guard has."""

    __slots__ = ("condition", "footprint", "inside", "latest", "opposite", "outside")

    def __init__(self, guard: Op, condition: Condition, facts: Facts) -> None:
        self.condition = condition
        self.inside = facts.any_point_where(condition)
        self.outside = facts.any_point_where(condition.negated())
        self.latest = guard
        self.opposite = False
        self.footprint: Footprint | None = None  # This is that of `latest`, once it is needed.


class GuardClasses:
    """The classes of one block's guards so far."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._classes: list[GuardClass] = []
        self._by_key: dict[str, tuple[GuardClass, bool]] = {}

    def classify(self, guard: Op) -> tuple[GuardClass, bool]:
        """Return a guard's class, which may be new, and whether it negates that condition."""
        facts = self._facts
        if guard.definition.condition is None:
            return self._classify_by_value(guard)
        parts = [c.canonical() for c in facts.model.guard_reading(guard).constraints]
        key = "&".join(sorted([part.key() for part in parts]))
        found = self._by_key.get(key)
        if found is None:
            found = self._by_key[key] = self._search(
                GuardClass(guard, facts.condition_of(guard), facts)
            )
            if len(parts) == 1 and not parts[0].is_equality:
                self._by_key.setdefault(parts[0].negated().key(), (found[0], not found[1]))
        return found

    def _classify_by_value(self, guard: Op) -> tuple[GuardClass, bool]:
        condition = self._facts.condition_of(guard)
        key = condition.key()
        found = self._by_key.get(key)
        if found is None:
            found = self._by_key[key] = self._search(GuardClass(guard, condition, self._facts))
            self._by_key.setdefault(condition.negated().key(), (found[0], not found[1]))
        return found

    def _search(self, new: GuardClass) -> tuple[GuardClass, bool]:
        for index in range(len(self._classes) - 1, max(len(self._classes) - _WINDOW, 0) - 1, -1):
            known = self._classes[index]
            for opposite in (False, True):
                if _points_allow(new, known, opposite) and _points_allow(known, new, opposite):
                    other = known.condition.negated() if opposite else known.condition
                    if self._implies(new.condition, other) and self._implies(other, new.condition):
                        return known, opposite
        self._classes.append(new)
        return new, False

    def _implies(self, first: Condition, second: Condition) -> bool:
        return self._facts.excludes(all_of([first, second.negated()]))


def _points_allow(tested: GuardClass, other: GuardClass, opposite: bool) -> bool:
    """A cheap test: `tested` must treat the other's two points as the other does."""
    return _may_be(tested.condition, other.inside, not opposite) and _may_be(
        tested.condition, other.outside, opposite
    )


def _may_be(condition: Condition, point: Point | None, expected: bool) -> bool:
    try:
        return point is None or condition.holds_at(point) == expected
    except (KeyError, ZeroDivisionError):  # The point says nothing of some variable.
        return True
