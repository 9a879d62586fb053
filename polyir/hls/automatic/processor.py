"""A schedule for a CPU: a stride-1 innermost loop, register blocks, tiles and parallel loops."""

from __future__ import annotations

import math
from typing import Final

from polyir.affine.expr import ZERO
from polyir.analysis.loops.carried import Carried
from polyir.analysis.loops.nest import Nest
from polyir.analysis.memory.accesses import Access
from polyir.analysis.values.loop_view import Loop, inner_loops
from polyir.hls.automatic.moves import (
    after,
    distributed,
    innermost_bands,
    interchanges,
    move,
    nest_of,
)
from polyir.hls.automatic.regions import ALONE
from polyir.hls.schedules import Schedule
from polyir.ir.traits import ELEMENTWISE
from polyir.ir.types import FLOAT
from polyir.support.runtime import check_deadline
from polyir.transform.editor import mentions

_BLOCK: Final = 4  # So many iterations of each of two outer loops share registers.
_CHAINS: Final = 8  # So many sums at once hide the latency of an adder.
_SHORT: Final = 16  # The compiler unrolls a loop of fewer trips itself.
_CACHED: Final = 1 << 19  # So many elements stay in the caches.
_TILE: Final[tuple[int, ...]] = (128, 64, 512)
_SQUARE: Final = 64
_LONG_CHAIN: Final = 6
_DEEPEST: Final = 4


def for_processor(schedule: Schedule, deadline: float) -> list[Schedule]:
    """Return schedules of the function ALONE, the boldest first; none if it is good."""
    nest = nest_of(schedule, ALONE)
    if all(_is_good(nest, band) for band in innermost_bands(nest, [nest.function])):
        return _fused(schedule)
    loops = nest.loops[::-1]
    split = distributed(schedule, [each.name for each in loops if inner_loops(each.op)])
    ordered = split
    for names in _band_names(split):
        check_deadline(deadline)
        ordered = _ordered(ordered, names)
    blocked = ordered
    for names in _band_names(ordered):
        check_deadline(deadline)
        blocked = _blocked(*_tiled(blocked, names))
    stages = {tuple(each.steps): each for each in (blocked, ordered)}
    found = [each for steps, each in stages.items() if len(steps) > len(split.steps)]
    return found or _fused(schedule)


def _fused(schedule: Schedule) -> list[Schedule]:
    """Let neighbouring sweeps over a large array go row by row together, while it is cached."""
    nest = nest_of(schedule, ALONE)
    sweeps = [each for each in nest.loops if len(each.around) == 2 and inner_loops(each.op)]
    host, seen, fused = None, set[object](), schedule
    for loop in sweeps:
        arrays = [each.effect.memref for each in nest.accesses_in(loop) if each.effect]
        large = {each for each in arrays if math.prod(each.type.shape or ()) > _CACHED}
        is_shared = host is not None and not seen.isdisjoint(large)
        found = after(fused, [move("fuse", host, loop.name)]) if is_shared else None
        if found is None:
            host, seen = loop.name, set()
        fused, seen = found or fused, seen | large
    return [] if fused is schedule else [fused]


def _band_names(schedule: Schedule) -> list[list[str]]:
    nest = nest_of(schedule, ALONE)
    return [
        [each.name for each in band[-_DEEPEST:]] for band in innermost_bands(nest, [nest.function])
    ]


def _stride(access: Access, loop: Loop) -> int:
    """Return 0 if an access stays put in a loop, 1 if it goes to a neighbour, and otherwise 2."""
    if access.subscripts is None:
        return 2
    *rows, last = access.subscripts or [ZERO]
    if mentions(rows, [loop]) or last.divides_or_multiplies(loop.key):
        return 2
    return min(abs(last.coefficient(loop.key)) * loop.step, 2)


def _is_carried(nest: Nest, loop: Loop) -> bool:
    return not Carried(nest, loop).is_free()


def _is_serial(nest: Nest, band: list[Loop], loop: Loop) -> bool:
    """Return whether a loop would still pass a value on, were it the innermost of its band."""
    if loop is band[-1]:
        return _is_carried(nest, loop)
    writes = [each for each in nest.accesses_in(band[-1]) if each.writes]
    return bool(loop.op.results) or any(_stride(each, loop) == 0 for each in writes)


def _cost(nest: Nest, band: list[Loop], loop: Loop) -> tuple[int, bool, bool]:
    """Jumps through memory cost most, and then a chain, which cannot be vectorised."""
    jumps = sum([_stride(each, loop) == 2 for each in nest.accesses_in(band[-1])])
    is_short = (loop.fixed_trips() or _SHORT) < _SHORT and loop is not band[-1]
    return jumps + 99 * is_short, _is_serial(nest, band, loop), loop is not band[-1]


def _sharers(nest: Nest, band: list[Loop]) -> list[Loop]:
    """Return the outer loops whose iterations use the same elements in the innermost."""
    moving = [each for each in nest.accesses_in(band[-1]) if _stride(each, band[-1])]
    return [loop for loop in band[:-1] if any(_stride(each, loop) == 0 for each in moving)]


def _is_good(nest: Nest, band: list[Loop]) -> bool:
    last = band[-1]
    if len(last.around) < 2 or (last.fixed_trips() or _SHORT) < _SHORT:
        return True
    around = list(last.around[-2:]) if len(band) == 1 else band
    return _cost(nest, band, last)[:2] == (0, False) and not _sharers(nest, around)


def _ordered(schedule: Schedule, names: list[str]) -> Schedule:
    """Move the cheapest loop of a band inside the others, if that is legal."""
    nest = nest_of(schedule, ALONE)
    band = [nest.find_loop(name) for name in names]
    for loop in sorted(band, key=lambda each: _cost(nest, band, each)):
        order = [*[name for name in names if name != loop.name], loop.name]
        if (found := after(schedule, interchanges(names, order))) is not None:
            return found
    return schedule


def _blocked(schedule: Schedule, names: list[str]) -> Schedule:
    """Jam the outer loops whose iterations share loads, or whose sums can run side by side."""
    nest = nest_of(schedule, ALONE)
    band = [nest.find_loop(name) for name in names]
    if (band[-1].fixed_trips() or _SHORT) < _SHORT:
        return schedule
    is_serial = _is_carried(nest, band[-1])
    free = [each for each in band[:-1] if not _is_serial(nest, band, each)]
    loops = (free or band[:-1]) if is_serial else _sharers(nest, band)
    loops = [each for each in loops if (each.fixed_trips() or _CHAINS) >= _CHAINS][-2:]
    inner = [bound for each in band for bound in each.lower + each.upper]
    loops = [each for each in loops if not mentions(inner, [each])] or loops[-1:]
    jammed = schedule
    for loop in loops[-1:] if is_serial else loops:
        factor = _CHAINS if is_serial else _BLOCK
        jammed = after(jammed, [move("unroll_and_jam", loop.name, factor)]) or jammed
    return _wavefront(schedule, band) if is_serial and jammed is schedule else jammed


def _wavefront(schedule: Schedule, band: list[Loop]) -> Schedule:
    """Go along diagonals, if that frees the innermost loop of a long chain of arithmetic."""
    floats = [
        op for op in band[-1].op.walk() if op.has(ELEMENTWISE) and op.results[0].type.kind == FLOAT
    ]
    if len(band) < 2 or len(floats) < _LONG_CHAIN:
        return schedule
    outer, inner = band[-2].name, band[-1].name
    for factor in (1, 2):
        found = after(
            schedule, [move("skew", outer, inner, factor), move("interchange", outer, inner)]
        )
        if found is not None and not _is_carried(
            nest := nest_of(found, ALONE), nest.find_loop(outer)
        ):
            return found
    return schedule


def _tiled(schedule: Schedule, names: list[str]) -> tuple[Schedule, list[str]]:
    """Tile a band that jumps through memory, or sweeps more than a cache holds again and again.

    Only whole tiles are made, as guards at the edges would keep the loops from being vectorised.
    """
    nest = nest_of(schedule, ALONE)
    band = [nest.find_loop(name) for name in names[-3:]]
    trips = [each.fixed_trips() or 0 for each in band]
    is_large = math.prod(trips[-2:]) > _CACHED
    if len(band) == 3 and is_large and band[0] in _sharers(nest, band):
        wishes = _TILE
    elif len(band) > 1 and is_large and _cost(nest, band, band[-1])[0]:
        band, trips, wishes = band[-2:], trips[-2:], (_SQUARE, _SQUARE)
    else:
        return schedule, names
    fits = [
        [n for n in range(most // 4, most + 1) if count % n == 0]
        for count, most in zip(trips, wishes, strict=True)
    ]
    if not all(fits) or not all(trips):
        return schedule, names
    sizes = [max(each, key=lambda n: (n % _BLOCK == 0, n)) for each in fits]
    found = after(schedule, [move("tile", [each.name for each in band], sizes)])
    return (schedule, names) if found is None else (found, [each.name + "_inner" for each in band])
