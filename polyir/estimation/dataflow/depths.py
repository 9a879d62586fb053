"""The depths that FIFOs need so that no tasks wait for each other forever.

A task is held just before one of its accesses, and the others run only as far as it needs them to.
What has then piled up in its inputs must fit there. Only the landmarks of each stream are tried, so
the time does not depend on the number of items.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Final, NamedTuple

from polyir.estimation.dataflow.traffic import TICKS, Fifo, Network

_SPREAD: Final = 6
_MOST_ROUNDS: Final = 2000


class Depths(NamedTuple):
    """The depth that each channel `needs`. Those in `too_shallow` deadlock as they are.

    `starved` is a stream whose reader waits for an item that it has yet to cause.
    """

    needs: dict[Fifo, int]
    too_shallow: list[Fifo]
    starved: Fifo | None


def needed_depths(network: Network, keep_time: Callable[[], None]) -> Depths:
    """Return depths that suffice together, and the deadlocks at the depths that are given."""
    looped = _on_cycles(network)
    search = _Search(network, looped, keep_time)
    too_shallow = []
    if any(each.depth < each.items for each in looped):
        for channel, pile in search.piles():
            if pile > search.room[channel]:
                search.room[channel] = pile
                too_shallow.append(channel)
    search.starved = None
    for channel, pile in search.piles():
        search.room[channel] = min(search.room[channel], pile)
    needs = dict.fromkeys(network.channels, 1) | search.room
    return Depths(needs, too_shallow, search.starved)


def _on_cycles(network: Network) -> list[Fifo]:
    """Return the channels whose ends are joined in some other way too. No other can deadlock."""
    joins = [(each.writer.task, each.reader.task) for each in network.channels]
    joins += [(task, other) for task, awaited in enumerate(network.awaits) for other in awaited]
    near: dict[int, list[tuple[int, int]]] = {}
    for number, (one, other) in enumerate(joins):
        near.setdefault(one, []).append((other, number))
        near.setdefault(other, []).append((one, number))

    def has_detour(number: int) -> bool:
        start, goal = joins[number]
        pending, seen = [start], {start}
        while pending and goal not in seen:
            found = {task for task, way in near[pending.pop()] if way != number} - seen
            pending += found
            seen |= found
        return goal in seen

    return [each for number, each in enumerate(network.channels) if has_detour(number)]


class _Search:
    def __init__(
        self, network: Network, channels: list[Fifo], keep_time: Callable[[], None]
    ) -> None:
        self._keep_time = keep_time
        self._network, self.room = network, {each: each.depth for each in channels}
        tasks = range(len(network.cycles))
        self._inputs = [[each for each in channels if each.reader.task == k] for k in tasks]
        self._outputs = [[each for each in channels if each.writer.task == k] for k in tasks]
        self._landmarks = {each: each.landmarks(_SPREAD) for each in channels}
        self.starved: Fifo | None = None

    def piles(self) -> Iterator[tuple[Fifo, int]]:
        """Yield the most items that must wait in each channel, from the last task's inputs on."""
        for task in reversed(range(len(self._inputs))):
            inputs, outputs = self._inputs[task], self._outputs[task]
            moments = {c.reader.moment(n) for c in inputs for n in self._landmarks[c]}
            for channel in [c for c in outputs if inputs and self.room[c] < c.items]:
                full = [n + self.room[channel] for n in self._landmarks[channel]]
                moments |= {channel.writer.moment(n) for n in full if n < channel.items}
            most, progress = dict.fromkeys(inputs, 1), dict[int, int]()
            for moment in sorted(moments):
                self._keep_time()
                self._advance(task, moment, progress)
                for channel in inputs:
                    written = channel.writer.moved_by(progress.get(channel.writer.task, -1))
                    pile = written - channel.reader.moved_by(moment - 1)
                    most[channel] = max(most[channel], pile)
            yield from most.items()

    def _advance(self, held: int, moment: int, progress: dict[int, int]) -> None:
        """Raise each task's progress to what the `held` one needs for its access at `moment`."""
        progress[held], pending = moment, {held: None}
        for _ in range(_MOST_ROUNDS):
            if not pending:
                return
            task = max(pending)  # Readers mostly come later, so each writer is asked only once.
            del pending[task]
            for other, needed, channel in self._demands(task, progress[task], held):
                if other == held:
                    self.starved = channel if needed >= moment and channel else self.starved
                elif needed > progress.get(other, -1):
                    progress[other], pending[other] = needed, None

    def _demands(self, task: int, moment: int, held: int) -> Iterator[tuple[int, int, Fifo | None]]:
        for other in self._network.awaits[task]:
            yield other, (self._network.cycles[other] + 1) * TICKS, None
        for channel in self._inputs[task]:
            if count := min(channel.reader.moved_by(moment), channel.items):
                yield channel.writer.task, channel.writer.moment(count - 1), channel
        for channel in self._outputs[task]:
            if channel.reader.task != held and self.room[channel] < channel.items:
                count = min(channel.writer.moved_by(moment) - self.room[channel], channel.items)
                if count > 0:
                    yield channel.reader.task, channel.reader.moment(count - 1), channel
