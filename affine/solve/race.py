"""Lets a bounded search share the time of a question that has turned out to be hard."""

from __future__ import annotations

from collections.abc import Generator
from math import inf
from time import monotonic

from polyir.affine.conditions import Condition, all_of, conjuncts
from polyir.support.errors import UndecidedError

_HEAD_START = 0.3  # isl starts within these seconds, so easy questions never load NumPy.
_TURN = 0.02


class Settled(Exception):
    """Carries the bounded search's answer out of the search that it overtook."""

    def __init__(self, point: dict[str, int] | None) -> None:
        self.point = point


class Race:
    """A bounded search that runs in short turns beside the lazy search and isl."""

    def __init__(self, conditions: list[Condition], deadline: float) -> None:
        now = monotonic()
        self._steps = _search(conditions)
        self._deadline = deadline
        self._next_turn = now + min(_HEAD_START, (deadline - now) / 4)
        self._head_start_ends = self._next_turn

    def take_turn(self) -> None:
        """Run a turn if one is due, and raise Settled on an answer.

        The lazy search calls this between its steps, and keeps a third of the time.
        """
        if monotonic() >= self._next_turn:
            self._run()

    def while_waiting(self) -> float:
        """Run a turn while isl is busy, and return the seconds until the next. Raises Settled."""
        if monotonic() >= self._head_start_ends:
            self._run()
        return max(self._head_start_ends - monotonic(), 0.0)

    def _run(self) -> None:
        start = monotonic()
        overdue = min(max(start - self._next_turn, 0.0), 10 * _TURN)
        end = min(start + _TURN + 2 * overdue, self._deadline)
        for _ in self._steps:
            if monotonic() >= end:
                self._next_turn = monotonic() + _TURN / 2
                return
        self._next_turn = self._head_start_ends = inf


def _search(conditions: list[Condition]) -> Generator[None, None, None]:
    """Search in steps until Settled is raised, or end if a bounded search does not apply."""
    from polyir.affine.solve.search_plan import make_plan

    condition = all_of(conditions)
    plan = yield from make_plan(conjuncts(condition))
    if plan is None:
        return
    from polyir.affine.solve.bounded_search import extend_assignments, meet_in_the_middle

    searches = [steps for steps in (meet_in_the_middle(plan), extend_assignments(plan)) if steps]
    spent = [0.0] * len(searches)
    while True:
        turn, start = spent.index(min(spent)), monotonic()
        try:
            point = next(searches[turn])
        except StopIteration:
            raise Settled(None) from None
        if point is not None:
            if not condition.holds_at(point):
                raise UndecidedError("the bounded search gave a point outside the set")
            raise Settled(point)
        # Meeting in the middle, where it applies, is the likelier to finish.
        spent[turn] += (monotonic() - start) * (1 + 3 * turn)
        yield
