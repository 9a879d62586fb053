"""When a task reads or writes the items of a stream, if nothing makes it wait."""

from __future__ import annotations

import math
from typing import Final, NamedTuple

from polyir.estimation.design.datapaths import Store

# A moment is a cycle times this, plus the rank of an access within that cycle.
TICKS: Final = 1 << 20
_ALL_UP_TO: Final = 48
_MOST_PHASES: Final = 16


class Burst(NamedTuple):
    """An access at `start`, which repeats as each of `axes` says: so often, so many ticks apart.

    It moves `items` in all. That is fewer than it has repeats if a guard thins it out.
    """

    start: int
    axes: tuple[tuple[int, int], ...]
    items: int

    def repeats(self) -> int:
        """Return how many moments the axes span."""
        return math.prod([count for count, _ in self.axes])

    def moment(self, item: int) -> int:
        """Return when an item is moved."""
        found, number = self.start, item * self.repeats() // self.items
        for count, stride in reversed(self.axes):
            number, position = divmod(number, count)
            found += position * stride
        return found

    def moved_by(self, moment: int) -> int:
        """Return how many items are moved up to a moment, and in it."""
        left, number = moment - self.start, 0
        if left < 0:
            return 0
        for count, stride in self.axes:
            position = min(left // stride, count - 1)
            number, left = number * count + position, left - position * stride
        return min(-(-(number + 1) * self.items // self.repeats()), self.items)


class StreamEnd:
    """The accesses of the `task` with this number to one end of a stream."""

    def __init__(self, task: int, bursts: list[Burst]) -> None:
        self.task, self.bursts = task, bursts
        self.items = sum([each.items for each in bursts])
        self._moments: dict[int, int] = {}
        self._counts: dict[int, int] = {}

    def moved_by(self, moment: int) -> int:
        """Return how many items are moved up to a moment, and in it."""
        if moment not in self._counts:
            self._counts[moment] = sum([each.moved_by(moment) for each in self.bursts])
        return self._counts[moment]

    def moment(self, item: int) -> int:
        """Return when an item is moved."""
        if len(self.bursts) == 1:
            return self.bursts[0].moment(item)
        if item not in self._moments:
            low = min(each.start for each in self.bursts)
            high = max(each.moment(each.items - 1) for each in self.bursts)
            while low < high:
                middle = (low + high) // 2
                low, high = (low, middle) if self.moved_by(middle) > item else (middle + 1, high)
            self._moments[item] = low
        return self._moments[item]

    def landmarks(self, spread: int) -> set[int]:
        """Return items that stand for all: those at the edges of some rows, spread over the run."""
        if self.items <= _ALL_UP_TO:
            return set(range(self.items))
        found = {self.items * k // spread for k in range(spread + 1)} | {1, 2, self.items - 2}
        for burst in self._outer_bursts():
            row, starts = 1, {0, burst.items}
            for count, _ in reversed(burst.axes):
                row *= count
                starts |= {burst.items * k // spread // row * row for k in range(spread)}
                starts |= {row, burst.items - row}
            if len(self.bursts) > 1:
                firsts = [n for n in starts if 0 <= n < burst.items]
                starts = {self.moved_by(burst.moment(n)) - 1 for n in firsts}
                starts.add(self.moved_by(burst.moment(burst.items - 1)))
            found |= starts | {each - 1 for each in starts}
        return {each for each in found if 0 <= each < self.items}

    def _outer_bursts(self) -> set[Burst]:
        """Return the first and the last of the bursts of each cycle, which enclose the others."""
        groups: dict[int, list[Burst]] = {}
        for burst in self.bursts:
            groups.setdefault(burst.start // TICKS, []).append(burst)
        kept = list(groups.values())
        kept = kept[:_MOST_PHASES] + kept[-_MOST_PHASES:]
        return {each[side] for each in kept for side in (0, -1)}


class Fifo:
    """A FIFO between two tasks, or several that are used alike."""

    def __init__(self, store: Store, writer: StreamEnd, reader: StreamEnd) -> None:
        self.store, self.writer, self.reader = store, writer, reader
        self.depth, self.items = store.storage.depth, min(writer.items, reader.items)

    def landmarks(self, spread: int) -> set[int]:
        """Return the items that stand for all, at either end."""
        found = self.writer.landmarks(spread) | self.reader.landmarks(spread)
        return {each for each in found if each < self.items}


class Network(NamedTuple):
    """Tasks that take so many cycles alone. Each starts when those that it `awaits` have ended."""

    cycles: list[int]
    awaits: list[set[int]]
    channels: list[Fifo]
