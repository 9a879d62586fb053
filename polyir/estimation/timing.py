"""How long each step of a design takes, and when it starts."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import reduce
from typing import NamedTuple

from polyir.estimation.amounts import NOTHING, UNBOUNDED, Amount, exactly, greatest, one_of
from polyir.estimation.design.datapaths import Datapath, Store
from polyir.estimation.design.elaboration import Hardware
from polyir.estimation.design.places import Position
from polyir.estimation.design.steps import ControlStep, Fork, Pipeline, Repetition, Series, Straight
from polyir.estimation.scheduling.timetables import Timetable


class StepTies(NamedTuple):
    """The stores that a step touches and writes, its datapaths, and those whose values it takes."""

    touched: set[Store]
    written: set[Store]
    datapaths: set[Datapath]
    needs: set[Datapath]


class Overlap(NamedTuple):
    """One run of a dataflow region takes `cycles`, and a new one can start every `interval`."""

    cycles: Amount
    interval: Amount


class Timing:
    """The cycles of the steps of a design. `overlap` works out those of a dataflow region.

    `starts` and `ends` are within one run of the series around a step. `waves` has the groups of a
    series's steps that run side by side.
    """

    def __init__(
        self, design: Hardware, unsafe_math: bool, overlap: Callable[[Timing, Series], Overlap]
    ) -> None:
        self.design, self._costs, self._overlap = design, design.costs, overlap
        self.tables = {
            step: Timetable(step, design.numbers, design.costs, unsafe_math)
            for step in design.series.walk()
            if isinstance(step, Straight)
        }
        for table in self.tables.values():
            table.partition_unasked()
        for table in self.tables.values():
            table.settle()
        self.starts: dict[ControlStep, Amount] = {}
        self.ends: dict[ControlStep, Amount] = {}
        self.waves: dict[Series, list[list[ControlStep]]] = {}
        self.intervals: dict[Series, Amount] = {}
        self._totals: dict[ControlStep, Amount] = {}
        self._footprints: dict[ControlStep, StepTies] = {}

    def once(self, step: ControlStep) -> Amount:
        """Return the mean cycles of one run of a step."""
        return self._total(step).per(self.design.counter.runs(step.place))

    def iteration(self, loop: Repetition) -> Amount:
        """Return the mean cycles from the start of one iteration to that of the next."""
        cycles = self.once(loop.body)
        return self.intervals.get(loop.body, cycles).plus(exactly(self._costs.iteration))

    def tables_in(self, step: ControlStep) -> Iterator[Timetable]:
        """Yield the timetables of the datapaths in a step."""
        return (self.tables[each] for each in step.walk() if isinstance(each, Straight))

    def is_known(self, step: ControlStep) -> bool:
        """Return whether each op in a step has a known latency and cost."""
        return all(each.step.datapath.is_known for each in self.tables_in(step))

    def is_idle(self, step: ControlStep) -> bool:
        """Return whether a step is only wires."""
        return type(step) is Straight and not self.tables[step].depth and step.datapath.is_known

    def footprint(self, step: ControlStep) -> StepTies:
        """Return what ties a step to others."""
        if step not in self._footprints:
            found = self._footprints[step] = StepTies(set(), set(), set(), set())
            for table in self.tables_in(step):
                found.touched.update(table.accesses)
                found.written.update(
                    [
                        store
                        for store, made in table.accesses.items()
                        if any(a.is_write for a in made)
                    ]
                )
                found.datapaths.add(table.step.datapath)
                found.needs.update(table.step.datapath.needs)
        return self._footprints[step]

    def _runs(self, place: Position, cycles: int = 1) -> Amount:
        return exactly(self.design.counter.runs(place) * cycles)

    def _total(self, step: ControlStep) -> Amount:
        """Return the cycles of all runs of a step, as if each test of data around passed once."""
        if step not in self._totals:
            self.design.numbers.keep_time()
            self._totals[step] = self._find_total(step)
        return self._totals[step]

    def _find_total(self, step: ControlStep) -> Amount:
        if isinstance(step, Straight):
            doubt = NOTHING if step.datapath.is_known else UNBOUNDED
            return self._of_datapath(step).plus(doubt)
        if isinstance(step, Repetition):
            return self._of_loop(step)
        if isinstance(step, Fork):
            sides = [self._total(each) for each in step.sides]
            return one_of(sides) if step.is_uncertain else reduce(Amount.plus, sides)
        assert isinstance(step, Series)
        call = self._runs(step.place, self._costs.call if step.name else 0)
        if step.is_dataflow:
            cycles, self.intervals[step] = self._overlap(self, step)
            return cycles.times(self._runs(step.place)).plus(call)
        total, runs = NOTHING, self.design.counter.runs(step.place)
        self.waves[step] = self._waves(step)
        for wave in self.waves[step]:
            for each in wave:
                self.starts[each] = total.per(runs)
                self.ends[each] = self.starts[each].plus(self.once(each))
            total = total.plus(greatest(map(self._total, wave)))
        return total.plus(call)

    def _of_datapath(self, step: Straight) -> Amount:
        table = self.tables[step]
        if not isinstance(step, Pipeline) or not step.levels:
            return self._runs(step.place, table.depth)
        starts = self._runs(step.inside, table.interval)
        starts = starts.times(step.levels[0].stated) if step.levels[0].is_uncertain else starts
        return starts.plus(self._runs(step.place, table.depth - table.interval + self._costs.call))

    def _of_loop(self, loop: Repetition) -> Amount:
        body, level = loop.body, loop.level
        total, drain = self._total(body), NOTHING
        if body.is_dataflow:
            interval, once = self.intervals[body], self.once(body)
            rest = None if once.high is None or interval.high is None else once.high - interval.high
            drain = Amount(once.low - interval.low, rest).times(self._runs(loop.place))
            total = interval.times(self._runs(body.place))
        total = total.plus(self._runs(body.place, self._costs.iteration))
        return (total.times(level.stated) if level.is_uncertain else total).plus(drain)

    def _waves(self, series: Series) -> list[list[ControlStep]]:
        """Vitis starts calls and pipelines together if they share no array and pass no value."""
        waves: list[list[ControlStep]] = []
        free_from: dict[Store | Datapath | None, int] = {}
        earliest = 0
        for step in series.steps:
            touched, _, datapaths, needs = self.footprint(step)
            # Accesses to streams can block, so they keep their order even among different streams.
            order = [None] if any(each.is_stream() for each in touched) else []
            ties: list[Store | Datapath | None] = [*touched, *needs, *order]
            number = max([earliest, *[free_from.get(each, 0) for each in ties]])
            if self.is_idle(step):
                free_from |= dict.fromkeys(datapaths, number)
                continue
            if isinstance(step, Fork | Repetition) or self._total(step).exact() is None:
                number = len(waves)
                earliest = number + 1
            if number == len(waves):
                waves.append([])
            waves[number].append(step)
            free_from |= dict.fromkeys([*touched, *datapaths, *order], number + 1)
        return waves
