"""Whether computing elements where they are read is cheaper than keeping them in an array."""

from __future__ import annotations

import math
from contextlib import suppress
from typing import Final

from polyir.analysis.values.facts import Facts
from polyir.analysis.values.loop_view import loops_of
from polyir.ir.core import Op, Value
from polyir.ir.traits import CONDITIONAL
from polyir.simplify.inline_elementals.adapter import Read, adapter_for, is_shift, weight
from polyir.support.errors import LimitError

_ACCESS: Final = 2  # A load or a store of the temporary costs this.
_ALLOCATION: Final = 30
_UNKNOWN_EXTENT: Final = 100


def costs(array: Op, extents: list[int | None], reads: list[Read], facts: Facts) -> tuple[int, int]:
    """Return the work with the body inlined, and the work with the temporary."""
    element = sum(map(weight, array.walk()[1:]))
    size = _product(extents)
    count = sum(_times_run(read, array, size, None not in extents, facts) for read in reads)
    return count * element, size * (element + _ACCESS) + count * _ACCESS + _ALLOCATION


def _product(extents: list[int | None]) -> int:
    return math.prod(_UNKNOWN_EXTENT if each is None else max(each, 0) for each in extents)


def _times_run(read: Read, array: Op, size: int, size_is_known: bool, facts: Facts) -> int:
    """Where extents are unknown, the loops that subscript the array sweep it at most once."""
    subscripts = _shifted_from(read.indices)
    sweeping: list[int | None] = []
    repeating: list[int | None] = []
    loop = read.op.parent_op()
    while loop is not None and loop is not array.parent_op():
        for variable, trips in _trip_counts(loop, facts):
            (sweeping if variable in subscripts else repeating).append(trips)
        loop = loop.parent_op()
    sweep = _product(sweeping)
    if None in sweeping or not size_is_known:
        sweep = min(sweep, size)
    return sweep * _product(repeating)


def _shifted_from(indices: tuple[Value, ...]) -> set[Value]:
    found, pending = set(indices), list(indices)
    while pending:
        op = pending.pop().op
        if op is not None and is_shift(op):
            pending += [value for value in op.operands if value not in found]
            found.update(op.operands)
    return found


def _trip_counts(op: Op, facts: Facts) -> list[tuple[Value | None, int | None]]:
    """Return each induction variable of `op` with its trip count. None is an unknown one."""
    body, adapter = op.body(), adapter_for(op)
    if op.has(CONDITIONAL) or body is None:
        return []
    if adapter is not None:
        return list(zip(body.arguments, adapter.extents(op), strict=False))
    with suppress(LimitError):
        if loops := loops_of(op, facts):
            return [(loop.value, loop.fixed_trips()) for loop in loops]
    return [(body.arguments[0] if body.arguments else None, None)]
