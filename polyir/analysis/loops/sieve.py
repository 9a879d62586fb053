"""Finds the pairs of accesses to one array that may meet, without looking at every pair.

Accesses whose subscripts differ only in constants form a family. For two families, the terms
of the sink less those of the source lie in an interval, on a stride; the constants must make up
for that. In `for i = 0 to 80 step 10`, the subscripts `i + 0` to `i + 9` are one family, and a
later `i` is 10, 20, ... or 70 further on. Only constants that agree modulo 10 can meet, and the
interval rules out those too. So the members are put in buckets by their remainders, and sorted.
"""

from __future__ import annotations

from bisect import bisect_left
from math import gcd

from polyir.affine.expr import FLOORDIV, MOD, ZERO, Atom, Expr, combine, constant
from polyir.analysis.loops.nest import Nest
from polyir.analysis.loops.ranges import VariableRanges
from polyir.analysis.memory.accesses import Access
from polyir.analysis.memory.aliasing import view_of
from polyir.analysis.values.loop_view import Loop
from polyir.ir.attributes import identity_map
from polyir.ir.core import Value
from polyir.ir.nesting import is_within
from polyir.ir.types import MEMREF, Type


class _Spread:
    """Numbers from `low` to `high` that are `sample` modulo `stride`; stride 0 allows only it."""

    def __init__(self) -> None:
        self.low = self.high = self.sample = self.stride = 0

    def add(self, factor: int, low: int, high: int) -> None:
        """Add `factor` times any number from `low` to `high`."""
        self.low += factor * (low if factor > 0 else high)
        self.high += factor * (high if factor > 0 else low)
        if low == high:
            self.sample += factor * low
        else:
            self.stride = gcd(self.stride, factor)

    def include(self, other: _Spread, sign: int) -> None:
        """Add or subtract any number of another spread."""
        self.low += other.low if sign > 0 else -other.high
        self.high += other.high if sign > 0 else -other.low
        self.sample += sign * other.sample
        self.stride = gcd(self.stride, other.stride)


class _SplitIndex:
    """A subscript less its constant: `fixed` terms, the loop's own, and the spread of the rest.

    The loop's variable is among the fixed terms, at its value in the source.
    """

    def __init__(self) -> None:
        self.fixed: dict[str, int] = {}
        self.atoms: dict[str, Atom] = {}
        self.own = 0
        self.varying = _Spread()


class _Family:
    """Accesses of one kind, in the same loops, whose subscripts differ only in constants.

    A family of accesses that cannot be compared has no `base`.
    """

    def __init__(self, base: Value | None, writes: bool, ranges: VariableRanges) -> None:
        self.base, self.writes, self.ranges = base, writes, ranges
        self.axes: list[_SplitIndex] = []
        self.members: list[int] = []  # These are places in the sieve's list of accesses.
        self.links: list[_Link] | None = None


class _Link:
    """The members of a family, arranged to be looked up by the constants of a source."""

    def __init__(self, gaps: list[_Spread], members: list[int], offsets: list[list[int]]) -> None:
        self._gaps, self._offsets, self._axis = gaps, offsets, -1
        for axis, gap in enumerate(gaps):
            if gap.stride:
                self._axis = axis
        self._buckets: dict[tuple[int, ...], list[tuple[int, int]]] = {}
        for member in members:
            own = offsets[member]
            entry = (own[self._axis] if self._axis >= 0 else 0, member)
            self._buckets.setdefault(self._bucket(own, 1), []).append(entry)
        for bucket in self._buckets.values():
            bucket.sort()

    def _bucket(self, offsets: list[int], samples: int) -> tuple[int, ...]:
        remainders: list[int] = []
        for axis, gap in enumerate(self._gaps):
            offset = offsets[axis] + samples * gap.sample
            remainders.append(offset % gap.stride if gap.stride else offset)
        return tuple(remainders)

    def collect(self, offsets: list[int], found: list[int]) -> None:
        """Add the members whose constants fall short of `offsets` by what the gaps allow."""
        bucket = self._buckets.get(self._bucket(offsets, 0))
        if bucket is None:
            return
        start, end = 0, len(bucket)
        if self._axis >= 0:
            gap, offset = self._gaps[self._axis], offsets[self._axis]
            start = bisect_left(bucket, (offset - gap.high, 0))
            end = bisect_left(bucket, (offset - gap.low + 1, 0))
        for index in range(start, end):
            member = bucket[index][1]
            if self._is_within_reach(offsets, self._offsets[member]):
                found.append(member)

    def _is_within_reach(self, source: list[int], sink: list[int]) -> bool:
        for axis, gap in enumerate(self._gaps):
            if not gap.low <= source[axis] - sink[axis] <= gap.high:
                return False
        return True


class Sieve:
    """The accesses to one array in one run of the loop `within`, or of the function.

    With `is_later`, only a sink in a later iteration of that loop counts.
    """

    def __init__(
        self, nest: Nest, accesses: list[Access], within: Loop | None, is_later: bool
    ) -> None:
        self._nest, self._accesses, self._within, self._is_later = nest, accesses, within, is_later
        self._families: dict[object, _Family] = {}
        self._family_of: list[_Family] = []
        self._offsets: list[list[int]] = []
        self._comparable: dict[Value, bool] = {}
        for number, access in enumerate(accesses):
            self._add(number, access)

    def sinks_of(self, number: int) -> list[Access]:
        """Return, in order, the accesses that may conflict with the one at a place in the list."""
        family, found = self._family_of[number], list[int]()
        if family.links is None:
            family.links = self._links_from(family)
        for link in family.links:
            link.collect(self._offsets[number], found)
        if number == family.members[-1]:
            family.links = None  # Those of all families together could take quadratic room.
        found.sort()
        return [self._accesses[each] for each in found]

    def _add(self, number: int, access: Access) -> None:
        elements, base, indices = access.elements, None, list[Expr]()
        if elements is not None and elements.lanes == 1 and self._can_compare(elements.base):
            if len(elements.indices) == len(elements.base.type.shape or ()):
                base, indices = elements.base, elements.indices
        innermost = access.loops[-1] if access.loops and base is not None else None
        key = (base, access.writes, innermost, "|".join([each.slope() for each in indices]))
        family = self._families.get(key)
        if family is None:
            ranges = self._nest.ranges(self._nest.top if innermost is None else innermost.inside)
            family = self._families[key] = _Family(base, access.writes, ranges)
            family.axes = [self._terms(each, access.loops, ranges) for each in indices]
        family.members.append(number)
        self._family_of.append(family)
        self._offsets.append([each.constant for each in indices])

    def _can_compare(self, base: Value) -> bool:
        """Return whether `base` is the same memory throughout, with an element for each index."""
        if base not in self._comparable:
            view = view_of(base)
            if view is not None and view.source is None:
                stays = True
            elif self._within is None:
                stays = self._nest.is_defined_once(base)
            else:
                stays = not is_within(base, self._within.op)
            self._comparable[base] = stays and _is_one_to_one(base.type)
        return self._comparable[base]

    def _terms(self, index: Expr, loops: tuple[Loop, ...], ranges: VariableRanges) -> _SplitIndex:
        """An inner loop's variable counts as its start plus some steps, which suits tiles."""
        terms, within = _SplitIndex(), self._within
        rest, keys = index.shifted(-index.constant), {atom.key for atom in index.atoms}
        for depth in range(len(loops) - 1, (0 if within is None else len(within.around)) - 1, -1):
            loop = loops[depth]
            if loop.key in keys and loop.step and len(loop.lower) == 1:
                factor = rest.coefficient(loop.key)
                rest = rest.plus(loop.lower[0].minus(loop.variable), factor)
                terms.varying.add(factor * loop.step, 0, most_steps(loop, ranges))
                keys = {atom.key for atom in rest.atoms}
        terms.varying.add(1, rest.constant, rest.constant)
        for position, atom in enumerate(rest.atoms):
            factor = rest.coefficients[position]
            if within is not None and atom.key == within.key:
                terms.own = factor
            elif not self._is_fixed(atom):
                low, high = ranges.of_atom(atom)
                terms.varying.add(factor, low, high)
                continue
            terms.fixed[atom.key], terms.atoms[atom.key] = factor, atom
        return terms

    def _is_fixed(self, atom: Atom) -> bool:
        if not atom.operands:
            if self._within is None:
                return self._nest.is_parameter(atom.key)
            return self._nest.is_fixed_in(atom.key, self._within)
        for operand in atom.operands:
            for inner in operand.atoms:
                if not self._is_fixed(inner):
                    return False
        return True

    def _links_from(self, source: _Family) -> list[_Link]:
        links: list[_Link] = []
        for sink in self._families.values():
            if source.writes or sink.writes:
                gaps: list[_Spread] = []
                if source.base is sink.base:
                    for axis, terms in enumerate(source.axes):
                        gaps.append(self._gap(terms, sink.axes[axis], source.ranges))
                links.append(_Link(gaps, sink.members, self._offsets))
        return links

    def _gap(self, source: _SplitIndex, sink: _SplitIndex, ranges: VariableRanges) -> _Spread:
        """Return the values of the sink's terms less the source's."""
        gap = _Spread()
        gap.include(sink.varying, 1)
        gap.include(source.varying, -1)
        for key, atom in (source.atoms | sink.atoms).items():
            factor = sink.fixed.get(key, 0) - source.fixed.get(key, 0)
            if factor:
                low, high = ranges.of_atom(atom)
                gap.add(factor, low, high)
        if sink.own and self._within is not None:
            most = most_steps(self._within, self._nest.ranges(self._within.inside))
            gap.add(sink.own * (self._within.step or 1), 1 if self._is_later else -most, most)
        return gap


def _is_one_to_one(type_: Type) -> bool:
    """Return whether a memref has no layout, or one that splits indices into banks and places."""
    if type_.kind != MEMREF or type_.layout is None:
        return type_.kind == MEMREF
    results, rank = type_.layout.results, len(type_.shape or ())
    if results is None or len(results) != 2 * rank:
        return False
    for axis, index in enumerate(identity_map(rank).results):
        parts = {results[axis], results[rank + axis]}
        whole = {index, ZERO}
        for atom in results[axis].atoms:
            if atom.divisor:
                whole = {combine(kind, index, constant(atom.divisor)) for kind in (MOD, FLOORDIV)}
        if parts != whole:
            return False
    return True


def most_steps(loop: Loop, ranges: VariableRanges) -> int:
    """Return a bound on the steps that one run of a loop takes; on their sum, if it has no step."""
    low, high = ranges.ends(loop.key)
    length = high - low
    if loop.step and len(loop.lower) == 1:
        length = ranges.of(loop.variable.minus(loop.lower[0]))[1]
        for end in loop.upper:
            length = min(length, ranges.of(end.minus(loop.lower[0]))[1] - 1)
    return length // (loop.step or 1)


def may_meet(nest: Nest, source: Access, sink: Access, carrier: Loop | None) -> bool:
    """Return False if their guards keep them from running, or the sink from running later."""
    first, second = nest.ranges(source.facts), nest.ranges(sink.facts)
    if first.is_empty or second.is_empty:
        return False
    return carrier is None or first.ends(carrier.key)[0] < second.ends(carrier.key)[1]
