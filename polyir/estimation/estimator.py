"""Estimates one top function."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, Final

from polyir.dialects.directives.loops import warn_unhonoured
from polyir.estimation.amounts import Amount, Number, exactly, greatest, tidy
from polyir.estimation.costs import CostTable
from polyir.estimation.dataflow.regions import Regions, task_name
from polyir.estimation.design.elaboration import Hardware
from polyir.estimation.design.places import Level, Position
from polyir.estimation.design.steps import ControlStep, Fork, Pipeline, Repetition, Series
from polyir.estimation.limits import limits_of
from polyir.estimation.report import (
    Estimate,
    EstimateNote,
    LoopEstimate,
    Range,
    TaskEstimate,
    range_text,
)
from polyir.estimation.resources import block_rams, dsps_of
from polyir.estimation.timing import Timing
from polyir.ir.core import Op, line_of
from polyir.ir.symbols import Symbols, symbol_name
from polyir.support.errors import LimitError

ESTIMATE_SECONDS: Final = 60.0
_Clock = Callable[[int], int]  # It gives the design's cycle for a cycle of a step's first run.


def estimate_function(
    top: Op, symbols: Symbols, costs: CostTable, unsafe_math: bool, deadline: float = math.inf
) -> Estimate:
    """Return the estimate. Warns of requests that Vitis cannot meet.

    Raises LimitError, or UndecidedError at `deadline` on the monotonic clock.
    """
    try:
        design = Hardware(top, symbols, costs, deadline)
        for op, reason in design.plans.refused.items():
            warn_unhonoured(op, reason)
        found = _Reporter(design, unsafe_math).report()
    except (LimitError, RecursionError) as error:
        cause = error if isinstance(error, LimitError) else "its calls and loops nest too deeply"
        raise LimitError(f"cannot estimate @{symbol_name(top)}: {cause}") from None
    design.numbers.keep_time()  # A question that was cut short has left a mere guess.
    return found


class _Reporter:
    def __init__(self, design: Hardware, unsafe_math: bool) -> None:
        self._design, self._regions = design, Regions(design.numbers.keep_time)
        self._timing = Timing(design, unsafe_math, self._regions.overlap)
        self._loops: list[LoopEstimate] = []
        self._tasks: list[TaskEstimate] = []
        self._notes = [
            EstimateNote("unknown", line_of(op), f"the time of this {op.name} is unknown: {reason}")
            for op, reason in design.unknown.items()
        ]

    def report(self) -> Estimate:
        design, timing, regions = self._design, self._timing, self._regions
        cycles = timing.once(design.series)
        regions.check_others(timing)
        is_stuck = any(each.kind == "deadlock" for each in regions.notes)
        may_stick = is_stuck or regions.may_deadlock
        if may_stick:
            cycles = Amount(cycles.low, None)
        self._visit(design.series, None if may_stick else lambda cycle: cycle, design.series.name)
        used = timing.footprint(design.series).touched
        blocks = [block_rams(each, design.costs) for each in design.stores.made if each in used]
        return Estimate(
            design.series.name,
            design.costs.clock,
            *_figures(cycles),
            dsps_of(timing, design.series),
            None if None in blocks else sum(filter(None, blocks)),
            is_stuck,
            self._loops,
            self._tasks,
            sorted(regions.streams.values(), key=lambda each: each.line),
            sorted(dict.fromkeys(self._notes + regions.notes), key=lambda each: each.line),
        )

    def _visit(self, step: ControlStep, clock: _Clock | None, function: str) -> None:
        timing = self._timing
        if isinstance(step, Pipeline | Repetition):
            self._add_loop(step, clock)
        elif isinstance(step, Fork) and step.is_uncertain:
            self._notes.append(EstimateNote("data", line_of(step.op), "data picks a side here"))
        function = (step.name if isinstance(step, Series) else "") or function
        tasks = self._regions.tasks.get(step, []) if isinstance(step, Series) else []
        slowest = greatest([timing.once(each) for each in tasks]).low
        for part in step.parts():
            inner = self._clock_of(part, clock) if part in timing.starts else clock
            if part in tasks:
                own = timing.once(part)
                name, line, is_slowest = task_name(part), line_of(part.op), own.low == slowest
                times = self._times(part, inner)
                self._tasks.append(
                    TaskEstimate(name, function, line, _figures(own)[0], *times, is_slowest)
                )
            self._visit(part, inner, function)

    def _clock_of(self, step: ControlStep, outer: _Clock | None) -> _Clock | None:
        """A task's waits are spread evenly over its run."""
        timing = self._timing
        amounts = timing.starts[step], timing.ends[step], timing.once(step)
        start, end, own = [each.exact() for each in amounts]
        if outer is None or not all(isinstance(each, int) for each in (start, end, own)):
            return None
        return lambda cycle: outer(start + cycle * (end - start) // max(own, 1))

    def _times(self, step: ControlStep, clock: _Clock | None) -> tuple[int | None, int | None]:
        own = self._timing.once(step).exact()
        return (clock(0), clock(own)) if clock and isinstance(own, int) else (None, None)

    def _add_loop(self, step: Pipeline | Repetition, clock: _Clock | None) -> None:
        timing, table = self._timing, None
        if isinstance(step, Pipeline):
            levels, inside, plan, table = step.levels, step.inside, step.plan, timing.tables[step]
        else:
            levels, inside, plan = [step.level], step.body.place, step.level.plan
        trips, names = exactly(1), [each.plan.name for each in levels]
        for level in levels:
            trips = trips.times(self._trips(level, inside))
        known = table if timing.is_known(step) else None
        self._loops.append(
            LoopEstimate(
                "_".join(names) or plan.name,
                step.function,
                line_of(plan.op),
                len(step.place.levels),
                names if len(names) > 1 else [],
                *_figures(trips),
                None if known is None else known.interval,
                table.wanted if table is not None and table.is_requested else None,
                None if known is None else known.depth,
                *_figures(timing.once(step)),
                dsps_of(timing, step),
                limits_of(step, table) if table and isinstance(step, Pipeline) else [],
                *self._times(step, clock),
            )
        )

    def _trips(self, level: Level, inside: Position) -> Amount:
        trips = self._design.counter.trips(level, inside)
        if level.is_uncertain and trips.exact() is None:
            known = f"{range_text(trips)} times" if trips.high is not None else "no bound is known"
            message = f"data decides how often the loop {level.plan.name} runs: {known}"
            self._notes.append(EstimateNote("data", line_of(level.plan.op), message))
        return trips


def _figures(amount: Amount) -> tuple[Any, Range]:
    low, high = _shown(amount.low), _shown(amount.high)
    return (low if low == high else None), (low, high)


def _shown(number: Number | None) -> Any:
    number = tidy(number)
    if number is None or isinstance(number, int):
        return number
    from polyir.affine.count.formula import as_count

    return as_count(number)
