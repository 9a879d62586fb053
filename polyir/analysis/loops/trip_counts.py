"""The least and the greatest trip count of a loop whose bounds vary."""

from __future__ import annotations

from polyir.affine.conditions import Condition, all_of, at_least, less_than
from polyir.affine.expr import ZERO, constant
from polyir.analysis.values.facts import Facts
from polyir.analysis.values.loop_view import Loop, loops_of
from polyir.ir.core import Block, Op
from polyir.ir.nesting import enclosing
from polyir.ir.traits import LOAD, STORE
from polyir.ir.types import DYNAMIC
from polyir.support.errors import LimitError, UndecidedError

MAX_TRIPS = 1 << 26  # A greater bound most likely tells only how wide an integer is.
_MAX_CONDITIONS = 64


def trip_range(op: Op, axis: int, top: Facts) -> tuple[int, int] | None:
    """Return the range of one axis's trip count, or None if that is fixed or has no known end.

    `top` are the facts in the function. An access that is sure to run also bounds the loops, since
    a run that leaves an array is undefined.
    """
    top.solver.restart_clock()
    try:
        loops = loops_of(op, top.at(op))
        loop = loops[axis]
        if not loop.step or loop.fixed_trips() is not None:
            return None
        blocks = [owner.body(region) for owner, region in enclosing(op)]
        around = _joined([each for block in blocks if block for each in _in_bounds(block, top)])
        within = _in_bounds(op.entry(), top) + _within(op.entry(), loop.inside)
        most = _most(loop, all_of([around, _joined(within if loop is loops[-1] else [])]))
        return None if most is None else (min(_least(loop, around), most), most)
    except (UndecidedError, LimitError):
        return None


def _joined(conditions: list[Condition]) -> Condition:
    return all_of(list({each.key(): each for each in conditions}.values())[:_MAX_CONDITIONS])


def _in_bounds(block: Block, facts: Facts) -> list[Condition]:
    """Return what holds if the block's own loads and stores stay inside their static sizes."""
    found: list[Condition] = []
    for effect in [e for op in block.ops() if op.has(LOAD | STORE) for e in op.effects() or ()]:
        if effect.subscript is not None and effect.lanes == 1:
            shape = effect.memref.type.shape or ()
            for index, size in zip(facts.model.results(effect.subscript), shape, strict=False):
                if index.atoms and size != DYNAMIC:
                    found += [at_least(index, ZERO), less_than(index, constant(size))]
    return found


def _within(block: Block, facts: Facts) -> list[Condition]:
    """Return the same for some iteration of each loop in the block that is sure to have one."""
    found: list[Condition] = []
    for op in block.ops():
        loops = loops_of(op, facts)
        if loops and all(each.step and each.outside.implies(each.runs()) for each in loops):
            found += [each.condition() for each in loops]
            found += _in_bounds(op.entry(), facts) + _within(op.entry(), loops[-1].inside)
    return found


def _most(loop: Loop, known: Condition) -> int | None:
    """Return one more than the most steps that the variable takes from its start."""
    distances: list[int] = []
    for start in loop.lower:
        applies = all_of([known, *[at_least(start, other) for other in loop.lower]])
        if not loop.inside.excludes(applies):
            distance = loop.inside.extent(loop.variable.minus(start), applies)[1]
            if distance is None:
                return None
            distances.append(distance)
    return max(distances) // loop.step + 1 if distances else None


def _least(loop: Loop, known: Condition) -> int:
    lengths = [end.minus(start) for start in loop.lower for end in loop.upper]
    shortest = min([loop.outside.extent(length, known)[0] or 0 for length in lengths])
    return max(-(-shortest // loop.step), 0)
