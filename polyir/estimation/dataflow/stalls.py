"""When tasks start and end, given that they wait for items and for room in their FIFOs.

Only some items are followed: the landmarks of each stream, and where a FIFO may fill, a stretch
from its start. The delay that such a stretch shows is taken to go on at the same rate.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import Final, NamedTuple

from polyir.estimation.dataflow.traffic import TICKS, Fifo, Network

_SPREAD: Final = 24
_MOST_ITEMS: Final = 12_000


class TaskSpan(NamedTuple):
    """A task can first go on at `start`, and is done at `end`."""

    start: int
    end: int


class NetworkRun(NamedTuple):
    """The span of each task. If some never end, they wait at the channels in `stuck`."""

    spans: list[TaskSpan]
    stuck: list[Fifo]

    def cycles(self) -> int:
        """Return when the last task ends."""
        return max([0, *[each.end for each in self.spans]])


def run_network(network: Network, bounded: Collection[Fifo]) -> NetworkRun:
    """Return the times, where only the `bounded` channels can be full."""
    total = sum([each.items for each in bounded])
    run = _simulate(network, bounded, min(_MOST_ITEMS, total), total)
    if total <= _MOST_ITEMS or run.stuck:
        return run
    half = _simulate(network, bounded, _MOST_ITEMS // 2, total)
    spans = [
        TaskSpan(start, end + (end - other.end) * (total - _MOST_ITEMS) // (_MOST_ITEMS // 2))
        for (start, end), other in zip(run.spans, half.spans, strict=True)
    ]
    return NetworkRun(spans, [])


def _simulate(network: Network, bounded: Collection[Fifo], followed: int, total: int) -> NetworkRun:
    # An event is a moment, a channel's number, an item, and whether it is written.
    events: list[list[tuple[int, int, int, bool]]] = [[] for _ in network.cycles]
    chosen: list[set[int]] = []
    for number, channel in enumerate(network.channels):
        items = channel.landmarks(_SPREAD)
        if channel in bounded:
            items |= {n + step for n in items for step in (channel.depth, -channel.depth)}
            items.update(range(channel.items * followed // total))
        chosen.append({n for n in items if 0 <= n < channel.items})
        for end, is_write in ((channel.writer, True), (channel.reader, False)):
            events[end.task] += [(end.moment(n), number, n, is_write) for n in chosen[-1]]
    for each in events:
        each.sort(reverse=True)
    depths = [each.depth if each in bounded else each.items for each in network.channels]
    times: dict[tuple[int, int, bool], int] = {}
    delays: dict[int, int] = {}
    starts: dict[int, int] = {}
    ends: dict[int, int] = {}
    is_moving = True
    while is_moving:
        before = len(times) + len(ends)
        for task, waiting in enumerate(events):
            if task in ends or not network.awaits[task] <= ends.keys():
                continue
            delay = delays.get(task, max([0, *[ends[each] for each in network.awaits[task]]]))
            starts.setdefault(task, delay)
            while waiting:
                moment, number, item, is_write = waiting[-1]
                cause, cycle = item - depths[number] if is_write else item, moment // TICKS
                if cause in chosen[number]:
                    ready = times.get((number, cause, not is_write))
                    if ready is None:
                        break
                    delay = max(delay, ready + 1 - cycle)
                times[number, item, is_write] = cycle + delay
                waiting.pop()
            delays[task] = delay
            if not waiting:
                ends[task] = delay + network.cycles[task]
        is_moving = len(times) + len(ends) > before
    stuck = [network.channels[waiting[-1][1]] for waiting in events if waiting]
    return NetworkRun(
        [TaskSpan(starts.get(k, 0), ends.get(k, 0)) for k in range(len(events))], stuck
    )
