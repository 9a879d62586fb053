"""The cycles of dataflow regions, and what is wrong with their streams."""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

from polyir.estimation.amounts import NOTHING, Amount, Number, exactly, greatest, larger, tidy
from polyir.estimation.dataflow.depths import needed_depths
from polyir.estimation.dataflow.ends import EndFinder, EndUse, Uses
from polyir.estimation.dataflow.stalls import NetworkRun, run_network
from polyir.estimation.dataflow.traffic import TICKS, Fifo, Network, StreamEnd
from polyir.estimation.design.datapaths import Store
from polyir.estimation.design.steps import ControlStep, Pipeline, Repetition, Series
from polyir.estimation.report import EstimateNote, StreamEstimate, number_text
from polyir.estimation.timing import Overlap, Timing
from polyir.ir.core import line_of

_NOTICEABLE = 1.01  # Full FIFOs are worth a note if they make a region so much slower.


class _StreamUse(NamedTuple):
    """One stream of a store, with its two ends."""

    store: Store
    reader: EndUse
    writer: EndUse


class Regions:
    """Works out each dataflow region of a design, and keeps what it finds on the way."""

    def __init__(self) -> None:
        self.streams: dict[Store, StreamEstimate] = {}
        self.notes: list[EstimateNote] = []
        self.tasks: dict[Series, list[ControlStep]] = {}
        self.may_deadlock = False

    def overlap(self, timing: Timing, region: Series) -> Overlap:
        """Return the cycles of a region, and set the start and the end of each of its tasks."""
        tasks = self.tasks[region] = [each for each in region.steps if not timing.is_idle(each)]
        timing.waves[region] = [tasks]
        cycles, awaits = [timing.once(each) for each in tasks], _awaited(timing, region, tasks)
        touched = [store for each in tasks for store in timing.footprint(each).touched]
        shared = {each for each in touched if each.is_stream() and touched.count(each) > 1}
        links = self._links(EndFinder(timing, region.place, tasks, shared).uses, tasks)
        plain = [each.exact() for each in cycles]
        channels = _channels(links)
        if all(isinstance(each, int) for each in plain) and channels is not None:
            spans = self._run(Network(plain, awaits, channels), links).spans
            times = [(exactly(start), exactly(end)) for start, end in spans]
        else:
            times = _rough_times(timing, tasks, awaits, links)
        for task, (start, end) in zip(tasks, times, strict=True):
            timing.starts[task], timing.ends[task] = start, end
        return Overlap(greatest([end for _, end in times]), _interval(timing, tasks))

    def check_others(self, timing: Timing) -> None:
        """Check the design's own streams that join no two tasks. Their ends take turns."""
        top, made = timing.design.series, timing.design.stores.made
        rest = {each for each in made if each.is_stream() and each not in self.streams}
        uses = EndFinder(timing, top.place, [top], rest).uses if rest else {}
        for link in self._links(uses, [top]):
            for channel in _channels([link]) or ():
                writer, reader = channel.writer, channel.reader
                piles = [n + 1 - reader.moved_by(writer.moment(n)) for n in channel.landmarks(8)]
                self._note_depth(link.store, max(1, *piles), [link])
                if min(piles) <= 0:
                    self._deadlock(link.store, "is read before it is written", [link])

    def _links(self, uses: Uses, tasks: list[ControlStep]) -> list[_StreamUse]:
        """Describe each stream, and return those that have one writer and one reader."""
        links = []
        for store, elements in uses.items():
            found = [_StreamUse(store, *ends) for ends in elements.values()]
            odd = [each for each in found if _surplus(each) not in (0, None)]
            _, reader, writer = (odd or found)[0]
            names = [
                task_name(tasks[min(end.tasks)]) if end.tasks else None for end in (writer, reader)
            ]
            self.streams[store] = StreamEstimate(
                store.name, line_of(store.op), names[0], names[1], writer.items, reader.items,
                store.storage.depth, None,
            )  # fmt: skip
            if odd:
                self._unbalanced(odd[0])
            if any(len(end.tasks) > 1 for each in found for end in each[1:]):
                self._note(
                    "unknown", store, "has several writers or readers, so waits are left out"
                )
            else:
                links += [each for each in found if each.reader.tasks and each.writer.tasks]
        return links

    def _unbalanced(self, link: _StreamUse) -> None:
        store, reader, writer = link
        counts = (
            f"is written {number_text(writer.items)} times and read {number_text(reader.items)}"
        )
        self._note("unbalanced", store, counts)
        surplus = _surplus(link)
        if isinstance(surplus, int) and surplus < 0 and store.home is not None:
            self._note("deadlock", store, "runs dry, and its reader waits forever")
        elif isinstance(surplus, int) and surplus > store.storage.depth:
            self._note("deadlock", store, "fills up, and its writer waits forever")

    def _run(self, network: Network, links: list[_StreamUse]) -> NetworkRun:
        depths = needed_depths(network)
        for channel, depth in depths.needs.items():
            self._note_depth(channel.store, depth, links, channel in depths.too_shallow)
        free = run_network(network, ())
        if (starved := depths.starved or next(iter(free.stuck), None)) is not None:
            self._deadlock(starved.store, "is read before its item can be written", links)
        bounded = [each for each in network.channels if each.depth < each.items]
        if not bounded or starved or depths.too_shallow:
            return free
        run = run_network(network, bounded)
        if run.stuck:
            full = next((each for each in run.stuck if each in bounded), run.stuck[0])
            self._deadlock(full.store, "is full while its reader waits for its writer", links)
        elif run.cycles() > free.cycles() * _NOTICEABLE:
            self._note_stall(network, bounded, run.cycles(), free.cycles())
        return run

    def _note_stall(self, network: Network, bounded: list[Fifo], slow: int, quick: int) -> None:
        """Name the stream whose depth costs most, with a depth at which it costs nothing."""
        stores = list(dict.fromkeys([each.store for each in bounded]))

        def cycles(store: Store) -> int:
            return run_network(network, [each for each in bounded if each.store is store]).cycles()

        worst = max(stores, key=cycles) if len(stores) > 1 else stores[0]
        own, advice = [each for each in bounded if each.store is worst], ""
        if len(stores) == 1 or cycles(worst) > quick * _NOTICEABLE:
            most = max(each.items for each in own)
            exponents = range(worst.storage.depth.bit_length(), most.bit_length() + 1)

            def is_enough(exponent: int) -> bool:
                for each in own:
                    each.depth = 1 << exponent
                return run_network(network, own).cycles() <= quick * _NOTICEABLE

            enough = exponents.start + bisect_left(exponents, True, key=is_enough)
            advice = f"; it no longer holds its writer up at a depth of {min(1 << enough, most):,}"
        self._note("stall", worst, f"fills up, and full FIFOs cost {slow - quick:,} cycles{advice}")

    def _note_depth(
        self, store: Store, depth: int, links: list[_StreamUse], is_short: bool | None = None
    ) -> None:
        known = self.streams[store]
        self.streams[store] = replace(known, needed_depth=max(known.needed_depth or 0, depth))
        if depth > known.depth if is_short is None else is_short:
            self._deadlock(store, f"needs a depth of {depth:,}, but has {known.depth:,}", links)

    def _deadlock(self, store: Store, cause: str, links: list[_StreamUse]) -> None:
        if all(each.reader.is_regular and each.writer.is_regular for each in links):
            self._note("deadlock", store, f"{cause}, so the design deadlocks")
        else:
            self._note("unknown", store, f"probably {cause}, so the design may deadlock")
            self.may_deadlock = True

    def _note(self, kind: str, store: Store, rest: str) -> None:
        note = EstimateNote(kind, line_of(store.op), f"the stream {store.name} {rest}")
        if not any((each.kind, each.line) == (kind, note.line) for each in self.notes):
            self.notes.append(note)


def task_name(task: ControlStep) -> str:
    """Return the name of a function or a loop, or else a line."""
    if isinstance(task, Pipeline):
        return task.levels[0].plan.name if task.levels else task.plan.name
    if isinstance(task, Repetition):
        return task.level.plan.name
    return task.name if isinstance(task, Series) else f"line {line_of(task.op)}"


def _surplus(link: _StreamUse) -> Number | None:
    written, read = link.writer.items, link.reader.items
    return None if written is None or read is None else tidy(written - read)


def _awaited(timing: Timing, region: Series, tasks: list[ControlStep]) -> list[set[int]]:
    """A task gets an array or a value only when the task that makes it has ended."""
    awaits: list[set[int]] = []
    prints = [timing.footprint(each) for each in tasks]
    for number, (touched, written, _, needs) in enumerate(prints):
        needs = needs.union(*[each.needs for each in needs])  # Only wires may lie between.
        awaits.append(set())
        for other, earlier in enumerate(prints[:number]):
            common = (touched & earlier.written) | (written & earlier.touched)
            arrays = [each for each in common if not each.is_stream()]
            if arrays or needs & earlier.datapaths:
                awaits[-1].add(other)
            for store in arrays:
                store.is_doubled |= store.home is region.place
    return awaits


def _interval(timing: Timing, tasks: list[ControlStep]) -> Amount:
    """The tasks that write one array become one, which cannot overlap with itself."""
    last = {s: k for k, each in enumerate(tasks) for s in timing.footprint(each).written}
    groups: list[Amount] = []
    reach = -1
    for number, task in enumerate(tasks):
        groups.append(timing.once(task).plus(groups.pop() if number <= reach else NOTHING))
        reach = max(
            [reach, *[last[s] for s in timing.footprint(task).written if not s.is_stream()]]
        )
    return greatest(groups)


def _channels(links: list[_StreamUse]) -> list[Fifo] | None:
    """Return a channel for each way in which a store's streams are used, if all times are known."""
    found: dict[object, Fifo] = {}
    for store, reader, writer in links:
        if reader.bursts is None or writer.bursts is None:
            return None
        ends = [
            StreamEnd(min(writer.tasks), writer.bursts),
            StreamEnd(min(reader.tasks), reader.bursts),
        ]
        shapes = [
            (end.task, *[b._replace(start=b.start // TICKS) for b in end.bursts]) for end in ends
        ]
        found.setdefault((store, *shapes), Fifo(store, *ends))
    return list(found.values())


def _rough_times(
    timing: Timing, tasks: list[ControlStep], awaits: list[set[int]], links: list[_StreamUse]
) -> list[tuple[Amount, Amount]]:
    """Without numbers, a loop that reads a stream starts and ends no sooner than its writer."""
    joins = {(store, min(writer.tasks), min(reader.tasks)) for store, reader, writer in links}
    cycles = [timing.once(each) for each in tasks]

    def active(store: Store, number: int, side: int) -> tuple[Number, Number]:
        parts = [each for each in tasks[number].parts() if each in timing.starts]
        using = [each for each in parts if store in timing.footprint(each).touched]
        if not using:
            return 0, cycles[number][side]
        return timing.starts[using[0]][side], timing.ends[using[-1]][side]

    def times(side: int) -> list[tuple[Number, Number]]:
        found: list[tuple[Number, Number]] = []
        for number, awaited in enumerate(awaits):
            own: Number = cycles[number][side]
            delays = [start := reduce(larger, [found[each][1] for each in awaited], 0)]
            for store, writer, reader in sorted(joins, key=lambda join: join[1]):
                if writer < reader == number:
                    late = found[writer][1] - cycles[writer][side]
                    given, taken = active(store, writer, side), active(store, reader, side)
                    delays += [found[writer][0] + given[0] - taken[0], late + given[1] - taken[1]]
                    start = larger(start, delays[-2])
            found.append((start, tidy(reduce(larger, delays) + own)))
        return found

    lows = times(0)
    highs = (
        times(1) if all(each.high is not None for each in cycles) else [(None, None)] * len(lows)
    )
    return [(Amount(a, c), Amount(b, d)) for (a, b), (c, d) in zip(lows, highs, strict=True)]
