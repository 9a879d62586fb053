"""The cycles of dependences in a pipeline, each of which bounds its initiation interval."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from polyir.estimation.design.datapaths import Signal
from polyir.estimation.scheduling.distances import Feed

Passage = tuple[Signal, int]  # A path goes through so many of a signal's operators.


class Recurrence(NamedTuple):
    """A value that takes `cycles` along `path`, and is needed again after `distance` iterations."""

    path: list[Passage]
    cycles: int
    distance: int
    feed: Feed

    def interval(self) -> int:
        """Return the least initiation interval that it allows."""
        return max(-(-self.cycles // self.distance), 1)


class _Leg(NamedTuple):
    """The longest path from one value that an earlier iteration feeds, to the next such value."""

    start: Signal
    feed: Feed
    cycles: float


class Recurrences:
    """The recurrences among `signals`. `fast` says how many of each signal's cores are fast ones.

    If `is_pressed`, Vitis was asked for the pipeline, and lets some logic overrun the clock for it.
    """

    def __init__(
        self,
        signals: list[Signal],
        feeds: list[Feed],
        is_pressed: bool,
        keep_time: Callable[[], None],
    ) -> None:
        self._keep_time = keep_time
        self._signals, self._is_pressed = signals, is_pressed
        self._carried = [each for each in feeds if each.distance]
        self._waits: dict[Signal, list[Signal]] = {}
        for feed in feeds:
            if not feed.distance:
                self._waits.setdefault(feed.sink, []).append(feed.source)
        self.fast: dict[Signal, int] = {}
        self._reach: dict[Signal, dict[Signal, tuple[float, Signal, int]]] = {}

    def cycles_of(self, signal: Signal) -> float:
        """Return the latency of one of a signal's operators. Registers need no time to access."""
        if signal.cost is None or (signal.cell is not None and signal.cell.store.is_registers()):
            return 0
        return (
            signal.cost.fast if signal in self.fast and signal.cost.fast else signal.cost.usual
        )[0]

    def sources(self, signal: Signal) -> Iterator[Passage]:
        """Yield what a signal waits for, each with the number of operators that it then passes."""
        if signal.levels is None:
            yield from [(each, 1) for each in (*signal.inputs, *self._waits.get(signal, ()))]
        else:
            yield from zip(signal.inputs, signal.levels, strict=True)

    def settle(self, wanted: int) -> Recurrence | None:
        """Choose the cores, and return the tightest recurrence that misses `wanted`, if any."""
        while True:
            found = self._too_slow(wanted) if self._carried else []
            passages = [each for cycle in found for each in cycle.path] if self._is_pressed else []
            slow = [(s, n) for s, n in passages if s.cost and s.cost.fast and s not in self.fast]
            if not slow:
                return max(found, key=Recurrence.interval, default=None)
            for signal, levels in slow:
                self.fast[signal] = max(self.fast.get(signal, 0), levels)

    def _too_slow(self, wanted: int) -> list[Recurrence]:
        links = self._links()
        short = [[each] for each in links if each.start is each.feed.sink]
        found = [self._recurrence(each) for each in short if self._interval(each) > wanted]
        least = max([wanted, *[each.interval() for each in found]])
        if len(short) < len(links):
            while (cycle := self._cycle_beyond(links, least)) is not None:
                found.append(self._recurrence(cycle))
                least = max(least + 1, found[-1].interval())
        return [each for each in found if each.interval() > wanted]

    def _links(self) -> list[_Leg]:
        starts, reach = {each.sink for each in self._carried}, self._reach
        reach.clear()
        for signal in self._signals:
            self._keep_time()
            longest = {signal: (0.0, signal, 0)} if signal in starts else {}
            for source, levels in self.sources(signal):
                if source in reach:
                    own = self.cycles_of(signal) * levels
                    for start, (cycles, _, _) in reach[source].items():
                        if start not in longest or longest[start][0] < cycles + own:
                            longest[start] = cycles + own, source, levels
            if longest:
                reach[signal] = longest
        return [
            _Leg(start, feed, cycles + self._memory_cycles(feed))
            for feed in self._carried
            for start, (cycles, _, _) in reach.get(feed.source, {}).items()
        ]

    def _memory_cycles(self, feed: Feed) -> float:
        """A register takes a value to the very next iteration, around the memory."""
        if feed.sink.cell is None:
            return 0
        is_bypassed = feed.distance == 1 and not feed.is_assumed
        return -self.cycles_of(feed.source) if is_bypassed else self.cycles_of(feed.sink) - 1

    def _rounded(self, cycles: float) -> int:
        return max(math.ceil(cycles - (0.5 if self._is_pressed else 1e-6)), 1)

    def _interval(self, cycle: list[_Leg]) -> float:
        distance = sum([each.feed.distance for each in cycle])
        return self._rounded(sum([each.cycles for each in cycle])) / distance

    def _recurrence(self, cycle: list[_Leg]) -> Recurrence:
        path: list[Passage] = []
        for link in cycle:
            signal, passed = link.feed.source, []
            while signal is not link.start:
                _, source, levels = self._reach[signal][link.start]
                passed.append((signal, levels))
                signal = source
            path += [(link.start, 1), *passed[::-1]]
        cycles = self._rounded(sum([each.cycles for each in cycle]))
        return Recurrence(path, cycles, sum([each.feed.distance for each in cycle]), cycle[-1].feed)

    def _cycle_beyond(self, links: list[_Leg], interval: int) -> list[_Leg] | None:
        """Return a cycle that needs more than `interval`, by Bellman and Ford's method."""
        times: dict[Signal, float] = {}
        cause: dict[Signal, _Leg] = {}
        links = [each for each in links if each.start is not each.feed.sink]
        while True:
            self._keep_time()
            changed = None
            for link in links:
                due = times.get(link.start, 0) + link.cycles - interval * link.feed.distance
                if due > times.get(link.feed.sink, 0) + 1e-6:
                    changed = link.feed.sink
                    times[changed], cause[changed] = due, link
            if changed is None:
                return None
            seen: dict[Signal, None] = {}
            while changed in cause and changed not in seen:
                seen[changed] = None
                changed = cause[changed].start
            if changed in seen:
                members = list(seen)
                return [cause[each] for each in reversed(members[members.index(changed) :])]
