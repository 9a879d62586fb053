"""The accesses of tasks to the two ends of each stream."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from typing import Final

from polyir.affine.conditions import all_of, equal
from polyir.affine.expr import constant
from polyir.estimation.amounts import Number, mean, tidy
from polyir.estimation.dataflow.traffic import TICKS, Burst
from polyir.estimation.design.datapaths import Signal, Store
from polyir.estimation.design.places import Level, Position
from polyir.estimation.design.steps import ControlStep, Pipeline, Repetition, Series, Straight
from polyir.estimation.scheduling.timetables import Timetable
from polyir.estimation.timing import Timing

_MOST_STREAMS: Final = 4096
Strides = dict[Level, int]


class EndUse:
    """What `tasks` do at one end of one stream. `items` is None if data decides their number.

    `bursts` is None unless all times are numbers, and rests on latencies and on means. `ordered`
    has the order of the program in place of cycles, and is None unless it is exact.
    """

    def __init__(self) -> None:
        self.tasks: set[int] = set()
        self.items: Number | None = 0
        self.bursts: list[Burst] | None = []
        self.ordered: list[Burst] | None = []

    def forget(self) -> None:
        """Allow for accesses that cannot be followed."""
        self.items = self.bursts = self.ordered = None


Uses = dict[Store, dict[tuple[int, ...], tuple[EndUse, EndUse]]]  # The reading end is the first.


class EndFinder:
    """Finds the uses of streams in one run of `region`, by each of some `tasks`.

    `lengths` has the length of each task in the order of the program, where a datapath counts 1.
    """

    def __init__(
        self, timing: Timing, region: Position, tasks: list[ControlStep], wanted: set[Store]
    ) -> None:
        self._timing, self._region, self._counter = timing, region, timing.design.counter
        self._wanted, self._is_network = wanted, len(tasks) > 1
        self._interval = timing.design.numbers.integers.variables.interval
        self._turns: dict[ControlStep, int] = {}
        self._periods = Strides()
        self.uses: Uses = {}
        self.untracked = wanted & timing.design.escaped
        self.lengths = [self._order(each, 0) for each in tasks]
        for number, task in enumerate(tasks):
            rank = itertools.count()
            for table, start, strides in self._timed(task, 0, {}):
                latest = 0  # The accesses of one iteration keep the order of the text.
                for signal in table.signals:
                    if signal.cell is not None and signal.cell.store in wanted:
                        latest, tick = max(latest, round(table.finish[signal])), next(rank)
                        moment = None if start is None else (start + latest) * TICKS + tick
                        turn = self._turns.get(table.step)
                        turn = None if turn is None else turn * TICKS + tick
                        self._note(number, signal, moment, strides, turn)
        for store in self.untracked:
            for ends in self.uses.get(store, {}).values():
                for end in ends:
                    end.forget()

    def _order(self, step: ControlStep, start: int) -> int:
        """Give each datapath its first turn, and each loop its period. Returns the step's end."""
        if isinstance(step, Straight):
            self._turns[step] = start
            return start + self._repeated(step.levels if isinstance(step, Pipeline) else [], 1)
        if isinstance(step, Repetition):
            return start + self._repeated([step.level], self._order(step.body, start) - start)
        for part in step.parts():
            start = self._order(part, start)
        if self._is_network and isinstance(step, Series) and step.is_dataflow:
            using = [
                each for each in step.steps if self._timing.footprint(each).touched & self._wanted
            ]
            for each in step.walk() if len(using) > 1 else ():
                self._turns.pop(each, None)  # The tasks of an inner region have no one order.
        return start

    def _repeated(self, levels: list[Level], length: int) -> int:
        for level in reversed(levels):
            self._periods[level] = length
            length *= max(self._interval(level.trips)[1], 1)
        return length

    def _timed(
        self, step: ControlStep, start: int | None, strides: Strides
    ) -> Iterator[tuple[Timetable, int | None, Strides]]:
        """Yield each datapath with the cycle of its first run, and the strides of the others."""
        timing = self._timing
        if isinstance(step, Straight):
            stride, own = timing.tables[step].interval, Strides()
            for level in reversed(step.levels) if isinstance(step, Pipeline) else ():
                own[level], stride = stride, stride * level.trips.constant
            yield timing.tables[step], start, strides | own
        elif isinstance(step, Repetition):
            stride = timing.iteration(step).exact()
            start = start if isinstance(stride, int) else None
            yield from self._timed(step.body, start, strides | {step.level: stride})
        else:
            for part in step.parts():
                offset = timing.starts[part].exact() if part in timing.starts else 0
                later = start + offset if start is not None and isinstance(offset, int) else None
                yield from self._timed(part, later, strides)

    def _note(
        self, task: int, access: Signal, moment: int | None, strides: Strides, turn: int | None
    ) -> None:
        assert access.cell is not None
        store, region = access.cell.store, self._region
        for element, place in self._elements(access):
            use = self.uses.setdefault(store, {}).setdefault(element, (EndUse(), EndUse()))
            end = use[access.is_write]
            count = self._counter.count(place) if place.doubt is region.doubt else None
            if count == 0:
                continue
            items = None if count is None else mean(count, self._counter.runs(region))
            end.tasks.add(task)
            end.items = None if end.items is None or items is None else tidy(end.items + items)
            if not isinstance(items, int) or not items:
                end.bursts = end.ordered = None
                continue
            if end.bursts is None or moment is None:
                end.bursts = None
            else:
                end.bursts.append(self._burst(place, moment, strides, items))
            if end.ordered is None or turn is None or not self._is_regular(place, items):
                end.ordered = None
            else:
                end.ordered.append(self._burst(place, turn, self._periods, items))

    def _is_regular(self, place: Position, items: int) -> bool:
        """Return whether each run of the region has these items at all points of one box."""
        box, rest = place.box()
        keys = [each.key for each in place.levels[len(self._region.levels) :]]
        outer_box, outer_rest = self._region.box()
        return (
            len(rest) == len(outer_rest)
            and outer_box.items() <= box.items()
            and all(key in box for key in keys)
            and items == math.prod([box[key][1] - box[key][0] + 1 for key in keys])
        )

    def _elements(self, access: Signal) -> Iterator[tuple[tuple[int, ...], Position]]:
        """Yield each stream of an array that an access may name, with the place where it does."""
        assert access.cell is not None
        indices, shape = access.cell.indices, access.cell.store.shape
        sizes = [n for k, n in zip(indices, shape, strict=False) if k.atoms]
        is_reshaped = access.cell.pattern[0] is not None
        if is_reshaped or min(sizes, default=0) < 0 or math.prod(sizes) > _MOST_STREAMS:
            self.untracked.add(access.cell.store)
            yield (), access.place
            return
        if not sizes:
            yield access.cell.offsets, access.place
            return
        choices = [
            range(n) if k.atoms else [k.constant] for k, n in zip(indices, shape, strict=True)
        ]
        for element in itertools.product(*choices):
            test = all_of([equal(k, constant(n)) for k, n in zip(indices, element, strict=True)])
            is_affine = self._counter.is_affine(test, access.place)
            yield element, access.place.under(test if is_affine else access.op)

    def _burst(self, place: Position, start: int, strides: Strides, items: int) -> Burst:
        box, axes, span = place.box()[0], [], 0
        for level in reversed(place.levels[len(self._region.levels) :]):
            shortest, longest = self._interval(level.trips)
            first, last = box.get(level.key, (0, max((max(shortest, 0) + longest) // 2 - 1, 0)))
            stride = max(strides[level] * TICKS, span + TICKS)
            start, span = start + first * stride, span + (last - first) * stride
            if last > first:
                axes.append((last - first + 1, stride))
        return Burst(start, tuple(reversed(axes)), items)
