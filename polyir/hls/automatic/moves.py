"""Schedule steps as data, and those that both targets start with."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from polyir.analysis.loops.nest import Nest
from polyir.analysis.values.loop_view import Loop
from polyir.hls.errors import ScheduleError
from polyir.hls.schedules import Schedule
from polyir.hls.steps.drafts import StepDraft
from polyir.ir.core import Op
from polyir.support.errors import DirectiveWarning
from polyir.transform.editor import is_pure


class Move(NamedTuple):
    """A call of one of Schedule's steps."""

    step: str
    arguments: tuple[object, ...]


def move(step: str, *arguments: object) -> Move:
    """Return the call of a step with these arguments."""
    return Move(step, arguments)


def after(schedule: Schedule, moves: Iterable[Move]) -> Schedule | None:
    """Return a copy of a schedule with further steps, or None if one is refused."""
    made = Schedule(schedule)
    try:
        with warnings.catch_warnings(action="ignore", category=DirectiveWarning):
            for step, arguments in moves:
                getattr(made, step)(*arguments)
    except ScheduleError:
        return None
    return made


def nest_of(schedule: Schedule, function: str) -> Nest:
    """Return the loops and the accesses of one of a schedule's functions."""
    return StepDraft(schedule._module._root, function, schedule._noalias).nest()


def innermost_bands(nest: Nest, ops: Sequence[Op]) -> list[list[Loop]]:
    """Return each innermost loop within some ops, after the loops of which it is all the body.

    A loop that only stores the result of the one in it counts as such.
    """
    inside, bands = {inner for op in ops for inner in op.walk()}, list[list[Loop]]()
    outer = {each for loop in nest.loops for each in loop.around[:-1]}
    for loop in [each for each in nest.loops if each.op in inside and each not in outer]:
        band = [loop]
        for parent in reversed(loop.around[:-1]):
            others = [op for op in parent.op.entry().statements() if op is not band[0].op]
            is_direct = band[0].op.parent is parent.op.entry() and parent.op in inside
            is_plain = all(is_pure(op) or (band[0].op.results and not op.regions) for op in others)
            if not is_direct or not is_plain:
                break
            band.insert(0, parent)
        bands.append(band)
    return bands


def distributed(schedule: Schedule, names: Sequence[str], prefix: str = "") -> Schedule:
    """Distribute these loops in turn, each where it can be."""
    for name in names:
        schedule = after(schedule, [move("distribute", prefix + name)]) or schedule
    return schedule


def interchanges(names: Sequence[str], order: Sequence[str]) -> list[Move]:
    """Return the swaps of neighbours that bring a band's loops into an order."""
    present, moves = list(names), list[Move]()
    for place, name in enumerate(order):
        for k in range(present.index(name), place, -1):
            moves.append(move("interchange", present[k - 1], name))
            present[k - 1], present[k] = name, present[k - 1]
    return moves
