"""Exhaustive search of a bounded set, on NumPy.

Partial assignments grow a variable at a time, depth first, in chunks of capped size. Linear
equalities are also met in the middle. Both searches are generators that yield None after
each short piece of work, so the caller keeps the time. One that ends has tried everything.
"""

from __future__ import annotations

from collections.abc import Generator, Iterator
from math import isqrt, prod
from random import Random
from typing import Any

from polyir.affine.conditions import AllOf, Condition, Constraint, Junction
from polyir.affine.expr import FLOORDIV, MOD, Expr
from polyir.affine.solve.search_plan import SearchLevel, SearchPlan
from polyir.support.interrupts import uninterrupted

with uninterrupted():
    import numpy as np

Array = Any
Chunk = dict[str, Array]  # Each fixed variable has a column of values.
Steps = Iterator[dict[str, int] | None]

_CHUNK = 1 << 15
_STACK_CELLS = 1 << 23
_TABLE = 1 << 22
_WORD = 1 << 64
_PLACE = np.uint64(_TABLE - 1)  # A table entry is a sum's high bits, then its assignment's number.


def extend_assignments(plan: SearchPlan) -> Steps:
    """Search depth first, yielding points, and None between pieces of work."""
    return _Extender(plan, []).extend({}, 1, 0)


def meet_in_the_middle(plan: SearchPlan) -> Steps | None:
    """Search by splitting the linear equalities in two, or return None if there are none.

    A random combination of the equalities, modulo 2**64, is zero at every point. So sums
    over some variables are sorted into a table, and sums over the others looked up in it.
    """
    weights: dict[str, int] = {}
    target, random = 0, Random(0)
    for part in plan.parts:
        if isinstance(part, Constraint) and part.is_equality and not part.expr.depth():
            factor = random.getrandbits(64) | 1
            target -= factor * part.expr.constant
            for atom, coefficient in zip(part.expr.atoms, part.expr.coefficients, strict=True):
                weights[atom.key] = (weights.get(atom.key, 0) + factor * coefficient) % _WORD
    names = sorted(weights, key=plan.size, reverse=True)
    tabled = _take(plan, names, min(_TABLE, 2 * isqrt(prod(map(plan.size, names)))))
    if not tabled:
        return None
    return _meet(plan, weights, target, tabled, _take(plan, names, 2 * _CHUNK), names)


def _meet(
    plan: SearchPlan,
    weights: dict[str, int],
    target: int,
    tabled: list[str],
    probed: list[str],
    looped: list[str],
) -> Steps:
    extender = _Extender(plan, tabled + probed + looped)
    table = _sums(plan, tabled, weights, 1) & ~_PLACE
    table |= np.arange(len(table), dtype=np.uint64)
    yield None
    table.sort()
    yield None
    probes = _sums(plan, probed, weights, -1)
    probe_places = np.argsort(probes)  # Sorted look-ups are kind to the cache.
    probes = probes[probe_places]
    for step in range(prod(map(plan.size, looped))):
        fixed = _decode(plan, looped, step)
        rest = target - sum(weights[name] * value for name, value in fixed.items())
        wanted = (probes + np.uint64(rest % _WORD)) & ~_PLACE
        starts: Array = np.searchsorted(table, wanted)
        hits = np.flatnonzero(table.take(starts, mode="clip") & ~_PLACE == wanted)
        counts = np.searchsorted(table, wanted[hits] | _PLACE, "right") - starts[hits]
        for owners, offsets in _spread(counts, extender.chunk_size):
            found, kind = hits[owners], extender.dtype
            chunk = {name: np.full(len(found), value, kind) for name, value in fixed.items()}
            chunk |= _decode(plan, probed, probe_places[found].astype(kind))
            chunk |= _decode(plan, tabled, (table[starts[found] + offsets] & _PLACE).astype(kind))
            yield from extender.complete(chunk, extender.levels[: len(chunk)])
        yield None


def _take(plan: SearchPlan, names: list[str], room: int) -> list[str]:
    """Remove, and return, variables that have at most `room` assignments together."""
    taken = []
    for name in names.copy():
        if plan.size(name) <= room:
            room //= plan.size(name)
            names.remove(name)
            taken.append(name)
    return taken


def _sums(plan: SearchPlan, names: list[str], weights: dict[str, int], sign: int) -> Array:
    """Return the weighted sum of every assignment, in the order that `_decode` numbers them."""
    sums: Array = np.zeros(1, np.uint64)
    for name in names:
        lowest = np.uint64(plan.ranges[name][0] % _WORD)
        values = np.arange(plan.size(name), dtype=np.uint64) + lowest
        sums = np.add.outer(values * np.uint64(sign * weights[name] % _WORD), sums).ravel()
    return sums


def _decode(plan: SearchPlan, names: list[str], number: Array) -> Chunk:
    values = {}
    for name in names:
        values[name] = number % plan.size(name) + plan.ranges[name][0]
        number = number // plan.size(name)
    return values


def _spread(counts: Array, chunk_size: int) -> Iterator[tuple[Array, Array]]:
    """Yield every pair `(k, offset)` with `offset < counts[k]`, in chunks."""
    ends = np.cumsum(counts)
    total = int(counts.sum())
    for start in range(0, total, chunk_size):
        places = np.arange(start, min(start + chunk_size, total))
        owners = np.searchsorted(ends, places, "right")
        yield owners, places - ends[owners] + counts[owners]


class _Extender:
    """The depth-first search, which fixes the variables in `first` before the others."""

    def __init__(self, plan: SearchPlan, first: list[str]) -> None:
        self._ranges = plan.ranges
        self.levels = plan.levels(first)
        self.dtype: Any = np.int64 if plan.fits_int64 else object
        size = min(_CHUNK, _STACK_CELLS // len(self.levels) ** 2)
        self.chunk_size = size if plan.fits_int64 else size // 16

    def extend(self, chunk: Chunk, count: int, depth: int) -> Steps:
        """Give each of `count` assignments every possible value of the next variable."""
        level = self.levels[depth]
        low, high = (np.full(count, end, self.dtype) for end in self._ranges[level.name])
        for row in level.rows:
            coefficient = row.coefficient(level.name)
            bound = self._largest_rest(row, level.name, chunk) // abs(coefficient)
            bound = np.asarray(bound, self.dtype)
            if coefficient > 0:
                low = np.maximum(low, -bound)
            else:
                high = np.minimum(high, bound)
            yield None
        counts = np.maximum(high - low + 1, 0).astype(np.int64)
        for owners, offsets in _spread(counts, self.chunk_size):
            longer = {name: column[owners] for name, column in chunk.items()}
            longer[level.name] = low[owners] + offsets.astype(self.dtype)
            yield from self.complete(longer, [level])

    def complete(self, chunk: Chunk, unchecked: list[SearchLevel]) -> Steps:
        """Drop the assignments that fail the levels' checks, and extend the others."""
        count = len(chunk[self.levels[0].name])
        alive: Array = np.ones(count, bool)
        yield None
        for level in unchecked:
            for check in level.checks:
                alive &= yield from _holds(check, chunk)
                if not alive.any():
                    return
        kept = np.flatnonzero(alive)
        chunk = {name: column[kept] for name, column in chunk.items()}
        if len(chunk) == len(self.levels):
            yield {name: int(column[0]) for name, column in chunk.items()}
        else:
            yield from self.extend(chunk, len(kept), len(chunk))

    def _largest_rest(self, row: Expr, name: str, chunk: Chunk) -> Array:
        total = row.constant
        for atom, coefficient in zip(row.atoms, row.coefficients, strict=True):
            if atom.key in chunk:
                total = total + coefficient * chunk[atom.key]
            elif atom.key != name:
                total = total + coefficient * self._ranges[atom.key][coefficient > 0]
        return total


def _holds(condition: Condition, chunk: Chunk) -> Generator[None, None, Array]:
    if isinstance(condition, Constraint):
        yield None
        values = _values(condition.expr, chunk)
        return values == 0 if condition.is_equality else values >= 0
    assert isinstance(condition, Junction)
    every = isinstance(condition, AllOf)
    result: Array = every
    for part in condition.parts:
        holds = yield from _holds(part, chunk)
        result = result & holds if every else result | holds
    return result


def _values(expr: Expr, chunk: Chunk) -> Array:
    total = expr.constant
    for atom, coefficient in zip(expr.atoms, expr.coefficients, strict=True):
        if atom.operands:
            value = _values(atom.operands[0], chunk)
            if atom.kind == MOD:
                value = value - value // atom.divisor * atom.divisor  # NumPy's % is slower.
            elif atom.kind == FLOORDIV:
                value = value // atom.divisor
            else:
                value = -(-value // atom.divisor)
        else:
            value = chunk[atom.key]
        total = total + coefficient * value
    return total
