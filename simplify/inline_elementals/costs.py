"""Whether computing elements where they are read is cheaper than keeping them in an array."""

from __future__ import annotations

import math
import re
from typing import Final

from polyir.dialects.scf.ops import counted_loops
from polyir.ir.core import BRANCHING, CALL, CONSTANT, TERMINATOR, Op, Value
from polyir.simplify.inline_elementals.adapter import Read, adapter_for, constant_of

_ACCESS: Final = 2  # a load or a store of the temporary
_ALLOCATION: Final = 30
_SLOW_OP: Final = 10
_CALL_OR_LOOP: Final = 40
_UNKNOWN_EXTENT: Final = 100
_SLOW: Final = re.compile(r"math\.(?!abs)|\.(?:ceil|floor)?(?:div|rem)")
_CALLS: Final = ("fir.call", "fir.dispatch")
_SHIFTS: Final = ("arith.addi", "arith.subi", "arith.index_cast", "fir.convert", "affine.apply")


def runs_once(op: Op) -> bool:
    """Whether each run of `op` runs a region at most once."""
    return op.has(BRANCHING) or op.name == "fir.if"


def costs(array: Op, extents: list[int | None], reads: list[Read]) -> tuple[int, int]:
    """The work with the body inlined, and the work with the temporary."""
    element = sum(map(_weight, array.walk()[1:]))
    size = _product(extents)
    count = sum(_times_run(read, array, size, None not in extents) for read in reads)
    return count * element, size * (element + _ACCESS) + count * _ACCESS + _ALLOCATION


def _weight(op: Op) -> int:
    if op.has(CONSTANT | TERMINATOR) or op.definition.view is not None:
        return 0
    if op.has(CALL) or op.name in _CALLS or (op.regions and not runs_once(op)):
        return _CALL_OR_LOOP
    return _SLOW_OP if _SLOW.search(op.name) else 1


def _product(extents: list[int | None]) -> int:
    return math.prod(_UNKNOWN_EXTENT if each is None else max(each, 0) for each in extents)


def _times_run(read: Read, array: Op, size: int, size_is_known: bool) -> int:
    """Where extents are unknown, the loops that subscript the array sweep it at most once."""
    subscripts = _shifted_from(read.indices)
    sweeping: list[int | None] = []
    repeating: list[int | None] = []
    loop = read.op.parent_op()
    while loop is not None and loop is not array.parent_op():
        for counter, trips in _counters(loop):
            (sweeping if counter in subscripts else repeating).append(trips)
        loop = loop.parent_op()
    sweep = _product(sweeping)
    if None in sweeping or not size_is_known:
        sweep = min(sweep, size)
    return sweep * _product(repeating)


def _shifted_from(indices: tuple[Value, ...]) -> set[Value]:
    found, pending = set(indices), list(indices)
    while pending:
        op = pending.pop().op
        if op is not None and op.name in _SHIFTS:
            pending += [value for value in op.operands if value not in found]
            found.update(op.operands)
    return found


def _counters(loop: Op) -> list[tuple[Value | None, int | None]]:
    body, adapter = loop.body(), adapter_for(loop)
    if runs_once(loop) or body is None:
        return []
    if adapter is not None:
        return list(zip(body.arguments, adapter.extents(loop), strict=False))
    found: list[tuple[Value | None, int | None]] = []
    for each in loop.definition.ranges(loop) if loop.definition.ranges else ():
        bounds = [*each.lower.attribute.results, *each.upper.attribute.results]
        fixed = [None if bound.atoms else bound.constant for bound in bounds]
        found.append((each.counter, _trips([*fixed, each.step])))
    for counter, *limits in counted_loops(loop):
        found.append((counter, _trips([constant_of(value) for value in limits])))
    return found or [(body.arguments[0] if body.arguments else None, None)]


def _trips(limits: list[int | None]) -> int | None:
    match limits:
        case [int(start), int(end), int(step)] if step > 0:
            return -((start - end) // step)
    return None
