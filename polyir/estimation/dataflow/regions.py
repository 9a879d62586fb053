"""The cycles of dataflow regions, and what is wrong with their streams."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from itertools import islice, product
from operator import attrgetter
from typing import NamedTuple

from polyir.estimation.amounts import NOTHING, Amount, Number, exactly, greatest, larger, tidy
from polyir.estimation.dataflow.depths import Depths, needed_depths
from polyir.estimation.dataflow.ends import EndFinder, EndUse
from polyir.estimation.dataflow.stalls import NetworkRun, run_network
from polyir.estimation.dataflow.traffic import TICKS, Fifo, Network, StreamEnd
from polyir.estimation.design.datapaths import Store
from polyir.estimation.design.steps import ControlStep, Fork, Pipeline, Repetition, Series, Straight
from polyir.estimation.report import EstimateNote, StreamEstimate, number_text
from polyir.estimation.timing import Overlap, Timing
from polyir.ir.core import line_of

_NOTICEABLE = 1.01  # Full FIFOs are worth a note if they make a region so much slower.
_SAMPLE_SIZES = (1, 2, 3, 7, 12, 64, 101, 1000)


class _StreamUse(NamedTuple):
    """One stream of a store, with its two ends."""

    store: Store
    reader: EndUse
    writer: EndUse


class Regions:
    """Works out each dataflow region of a design, and keeps what it finds on the way.

    A deadlock is certain only if it follows from the order of the program. One that rests on
    estimated cycles sets `may_deadlock`, as do waits that cannot be followed.
    """

    def __init__(self, keep_time: Callable[[], None]) -> None:
        self._keep_time = keep_time
        self.streams: dict[Store, StreamEstimate] = {}
        self.notes: list[EstimateNote] = []
        self.tasks: dict[Series, list[ControlStep]] = {}
        self.may_deadlock = False
        self._noted: set[tuple[str, int, str]] = set()

    def overlap(self, timing: Timing, region: Series) -> Overlap:
        """Return the cycles of a region, and set the start and the end of each of its tasks."""
        tasks = self.tasks[region] = [each for each in region.steps if not timing.is_idle(each)]
        timing.waves[region] = [tasks]
        cycles, awaits = [timing.once(each) for each in tasks], _awaited(timing, region, tasks)
        touched = [store for each in tasks for store in timing.footprint(each).touched]
        shared = {each for each in touched if each.is_stream() and touched.count(each) > 1}
        for store in _used_outside(timing, region, shared):
            self._doubt(store, "is also used outside its dataflow region, so waits are left out")
            self.streams[store] = StreamEstimate(
                store.name, line_of(store.op), None, None, None, None, store.storage.depth, None
            )
            shared.remove(store)
        finder = EndFinder(timing, region.place, tasks, shared)
        links = self._links(finder, tasks, timing.design.counter.runs(region.place))
        exact = [each for each in links if each.reader.ordered and each.writer.ordered]
        ordered = Network(finder.lengths, awaits, _channels(exact, True) or [])
        plain, channels, timed = [each.exact() for each in cycles], _channels(links, False), None
        if all(isinstance(each, int) for each in plain) and channels is not None:
            timed = Network(plain, awaits, channels)
        # Guarded loops are timed by their means, which can put accesses out of order.
        is_even = not any(isinstance(each, Fork) for each in region.walk())
        is_stuck = self._check(ordered, timed, len(exact) == len(links), is_even)
        run = None if timed is None or is_stuck else self._run(timed, is_even)
        if run is None:
            times = _rough_times(timing, tasks, awaits, links)
        else:
            times = [(exactly(start), exactly(end)) for start, end in run.spans]
        for task, (start, end) in zip(tasks, times, strict=True):
            timing.starts[task], timing.ends[task] = start, end
        return Overlap(greatest([end for _, end in times]), _interval(timing, tasks))

    def check_others(self, timing: Timing) -> None:
        """Check the design's own streams that join no two tasks. Their ends take turns."""
        top, made = timing.design.series, timing.design.stores.made
        rest = {each for each in made if each.is_stream() and each not in self.streams}
        links = self._links(EndFinder(timing, top.place, [top], rest), [top], 1) if rest else []
        for link in links:
            exact = _channels([link], True)
            for channel in exact or _channels([link], False) or ():
                writer, reader, store = channel.writer, channel.reader, link.store
                piles = [n + 1 - reader.moved_by(writer.moment(n)) for n in channel.landmarks(8)]
                self._note_depth(store, max(1, *piles))
                if max(piles) > channel.depth:
                    self._deadlock(store, _lack(store, max(piles)), bool(exact))
                if min(piles) <= 0:
                    self._deadlock(store, "is read before it is written", bool(exact))

    def _links(self, finder: EndFinder, tasks: list[ControlStep], runs: Number) -> list[_StreamUse]:
        """Describe each stream, and return those that have one writer and one reader."""
        links = []
        for store, elements in finder.uses.items():
            found = [_StreamUse(store, *ends) for ends in elements.values()]
            odd = [each for each in found if _is_unbalanced(each)]
            _, reader, writer = (odd or found)[0]
            names = [
                task_name(tasks[min(end.tasks)]) if end.tasks else None for end in (writer, reader)
            ]
            self.streams[store] = StreamEstimate(
                store.name, line_of(store.op), names[0], names[1], writer.items, reader.items,
                store.storage.depth, None,
            )  # fmt: skip
            if odd:
                self._unbalanced(odd, runs)
            if store in finder.untracked:
                self._note("unknown", store, "has accesses that polyir cannot follow")
            if any(len(end.tasks) > 1 for each in found for end in each[1:]):
                self._note(
                    "unknown", store, "has several writers or readers, so waits are left out"
                )
            else:
                links += [each for each in found if each.reader.tasks and each.writer.tasks]
        return links

    def _unbalanced(self, links: list[_StreamUse], runs: Number) -> None:
        """What one of a region's `runs` leaves in a FIFO stays there for the next."""
        store, reader, writer = links[0]
        counts = (
            f"is written {number_text(writer.items)} times and read {number_text(reader.items)}"
        )
        self._note("unbalanced", store, counts)
        for surplus in [each for each in map(_surplus, links) if isinstance(each, int)]:
            if surplus < 0 and store.home is not None:
                self._note("deadlock", store, "runs dry, and its reader waits forever")
            elif surplus * (runs if isinstance(runs, int) else 1) > store.storage.depth:
                self._note("deadlock", store, "fills up, and its writer waits forever")

    def _check(
        self, ordered: Network, timed: Network | None, is_whole: bool, is_even: bool
    ) -> bool:
        """Note the depths, and return whether the tasks may get stuck.

        If the part of the network that is `ordered` deadlocks, so does the whole.
        """
        certain, likely = needed_depths(ordered, self._keep_time), Depths({}, [], None)
        if timed is not None and (is_even or not is_whole):
            likely = needed_depths(timed, self._keep_time)
        if is_whole or likely.needs:
            for channel, depth in (certain.needs | likely.needs).items():
                self._note_depth(channel.store, depth)
        for depths in (certain, likely):
            why = (
                " once pipelines overlap their iterations" if is_whole and depths is likely else ""
            )
            for channel in depths.too_shallow:
                store = channel.store
                depth = self.streams[store].needed_depth or depths.needs[channel]
                self._deadlock(store, _lack(store, depth) + why, depths is certain)
            if depths.starved is not None:
                cause = "is read before its item can be written" + why
                self._deadlock(depths.starved.store, cause, depths is certain)
            if depths.too_shallow or depths.starved:
                return True
        return False

    def _run(self, network: Network, is_even: bool) -> NetworkRun | None:
        """Return the times, unless the tasks get stuck."""
        free = run_network(network, ())
        bounded = [each for each in network.channels if each.depth < each.items]
        run = run_network(network, bounded) if bounded and not free.stuck else free
        if run.stuck:
            full = next((each for each in run.stuck if each in bounded), run.stuck[0])
            if is_even:
                self._deadlock(full.store, "leaves its two tasks waiting for each other", False)
            return None
        if run.cycles() > free.cycles() * _NOTICEABLE:
            self._note_stall(network, bounded, run.cycles(), free.cycles())
        return run

    def _note_stall(self, network: Network, bounded: list[Fifo], slow: int, quick: int) -> None:
        """Name the stream whose depth costs most, with a depth at which it costs nothing."""
        stores = list(dict.fromkeys([each.store for each in bounded]))

        def cycles(store: Store) -> int:
            self._keep_time()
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

    def _note_depth(self, store: Store, depth: int) -> None:
        known = self.streams[store]
        self.streams[store] = replace(known, needed_depth=max(known.needed_depth or 0, depth))

    def _deadlock(self, store: Store, cause: str, is_certain: bool) -> None:
        if is_certain:
            self._note("deadlock", store, f"{cause}, so the design deadlocks")
        else:
            self._doubt(store, f"probably {cause}, so the design may deadlock")

    def _doubt(self, store: Store, rest: str) -> None:
        self._note("unknown", store, rest)
        self.may_deadlock = True

    def _note(self, kind: str, store: Store, rest: str) -> None:
        line = line_of(store.op)
        if (kind, line, store.name) not in self._noted:
            self._noted.add((kind, line, store.name))
            self.notes.append(EstimateNote(kind, line, f"the stream {store.name} {rest}"))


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


def _is_unbalanced(link: _StreamUse) -> bool:
    surplus = _surplus(link)
    if surplus is None or (
        link.store.home is None and not (link.reader.tasks and link.writer.tasks)
    ):
        return False  # The other end of a port or of a global may lie outside the design.
    if isinstance(surplus, int):
        return surplus != 0
    # Equal counts can have different formulas, so only a witness tells them apart.
    sizes = sorted(surplus.free_symbols, key=str)
    points = islice(product(_SAMPLE_SIZES, repeat=len(sizes)), 100)
    return any(surplus.subs(dict(zip(sizes, each, strict=True))) != 0 for each in points)


def _lack(store: Store, depth: int) -> str:
    return f"needs a depth of {depth:,}, but has {store.storage.depth:,}"


def _used_outside(timing: Timing, region: Series, streams: set[Store]) -> list[Store]:
    """Return the streams that are touched outside all copies of a region, so may hold items."""
    found, pending = set[Store](), list[ControlStep]([timing.design.series] if streams else [])
    while pending:
        step = pending.pop()
        if isinstance(step, Straight):
            found |= streams & timing.tables[step].accesses.keys()
        elif not (isinstance(step, Series) and step.is_dataflow and step.op is region.op):
            pending += step.parts()
    return sorted(found, key=lambda each: (line_of(each.op), each.name))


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


def _channels(links: list[_StreamUse], in_order: bool) -> list[Fifo] | None:
    """Return a channel for each way in which a store's streams are used, if all times are known."""
    groups: dict[object, list[Fifo]] = {}
    for store, reader, writer in links:
        writes, reads = [end.ordered if in_order else end.bursts for end in (writer, reader)]
        if writes is None or reads is None:
            return None
        ends = [StreamEnd(min(writer.tasks), writes), StreamEnd(min(reader.tasks), reads)]
        shapes = [
            (end.task, *[b._replace(start=b.start // TICKS) for b in end.bursts]) for end in ends
        ]
        groups.setdefault((store, *shapes), []).append(Fifo(store, *ends))
    return [
        each for alike in groups.values() for each in (_extremes(alike) if in_order else alike[:1])
    ]


def _extremes(alike: list[Fifo]) -> list[Fifo]:
    """Of streams that are used alike, those written most and least ahead of their reads matter.

    None does more than another if all are read in the order in which they are written.
    """
    moves = [
        sorted([(b.start, k) for k, each in enumerate(alike) for b in end(each).bursts])
        for end in (attrgetter("writer"), attrgetter("reader"))
    ]
    if [k for _, k in moves[0]] == [k for _, k in moves[1]]:
        return alike[:1]
    ranked = sorted(alike, key=lambda each: each.writer.moment(0) - each.reader.moment(0))
    return list(dict.fromkeys([ranked[0], ranked[-1]]))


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
