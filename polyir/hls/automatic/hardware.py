"""The search for the schedule with the fewest estimated cycles, within a budget."""

from __future__ import annotations

import time
import warnings
from contextlib import closing, suppress
from typing import Final, NamedTuple

from polyir.analysis.values.loop_view import inner_loops, user_name
from polyir.api.proving import prove
from polyir.dialects.directives.loops import FunctionDirectives
from polyir.dialects.directives.partitions import divides, partition_of, partition_text
from polyir.dialects.directives.storage import interface_mode
from polyir.estimation.costs import CostTable
from polyir.estimation.partitions import bank_count, needed_partitions
from polyir.hls.automatic.moves import Move, after, distributed, innermost_bands, move, nest_of
from polyir.hls.automatic.regions import AffineRegion
from polyir.hls.automatic.unrollings import Unrollings
from polyir.hls.schedules import Schedule
from polyir.hls.steps.drafts import StepDraft
from polyir.ir.symbols import Symbols, symbol_name
from polyir.simplify.schedule_options import ScheduleOptions
from polyir.support.errors import DirectiveWarning, LimitError, UndecidedError
from polyir.support.progress import tracked
from polyir.support.runtime import check_deadline
from polyir.support.spreading import spread
from polyir.transform.memory.partitioning import named_arrays

_USUAL_SIZE: Final = 256  # Designs of symbolic size are compared at this size.
_MOST_BANKS: Final = 1024
_GAIN: Final = 0.9995  # A design must be so much quicker to be worth its further steps.
_NEGLIGIBLE: Final = 4000  # A band is quick enough at this part of the whole's cycles.


class Rating(NamedTuple):
    """The estimate of a design whose arrays get the `partitions` that it needs."""

    cycles: int
    dsp: int
    bram: int
    partitions: list[Move]


class _Attempt(NamedTuple):
    schedule: Schedule
    moves: list[Move]
    options: ScheduleOptions
    gets_partitions: bool = True


def rating_of(attempt: _Attempt) -> Rating | None:
    """Return the rating after some further steps, or None if they are refused or make no number."""
    schedule = after(attempt.schedule, attempt.moves)
    if schedule is None:
        return None
    try:
        partitions = _partitions(schedule) if attempt.gets_partitions else []
        if partitions is None:
            return None
        schedule = _partitioned(schedule, partitions)
        with warnings.catch_warnings(action="ignore", category=DirectiveWarning):
            found = schedule.estimate(
                clock=attempt.options.clock, unsafe_math=attempt.options.unsafe_math
            )
    except (LimitError, UndecidedError):
        return None
    cycles = found.cycle_range[1] or found.cycle_range[0]
    if found.deadlock or any(each.kind == "unknown" for each in found.notes):
        return None
    if not isinstance(cycles, int):
        cycles = int(cycles.xreplace(dict.fromkeys(cycles.free_symbols, _USUAL_SIZE)))
    return Rating(cycles, found.dsp or 0, found.bram or 0, partitions)


def _partitioned(schedule: Schedule, partitions: list[Move]) -> Schedule:
    for each in partitions:
        schedule = after(schedule, [each]) or schedule
    return schedule


def _partitions(schedule: Schedule) -> list[Move] | None:
    """Return a step for each array that lacks the banks it needs; None if too many."""
    draft = StepDraft(schedule._module._root, schedule.name, False)
    named = {
        ("" if function is draft.top else f"{symbol_name(function)}:")
        + user_name(name.lstrip("@")): value
        for function in draft.functions
        for name, value in named_arrays(function)
        if (function is draft.top or value.op is not None) and partition_of(value) is None
    }
    found = needed_partitions(draft.top, Symbols(draft.root), list(named.values()), False)
    shapes = [value.type.shape or () for value in named.values()]
    if any(bank_count(*each) > _MOST_BANKS for each in zip(found, shapes, strict=True)):
        return None
    pairs = zip(named, found, strict=True)
    return [
        move("partition", name, partition_text(p))
        for name, p in pairs
        if p and any(map(divides, p))
    ]


class HardwareSearch:
    """Improves one schedule, a band at a time. `tried` has the DSPs and cycles of each design.

    `first` is the rating of the schedule as it was given, without further partitions.
    """

    def __init__(self, schedule: Schedule, options: ScheduleOptions) -> None:
        self.schedule, self._options, self._costs = schedule, options, CostTable(options.clock)
        self.first = rating_of(_Attempt(schedule, [], options, gets_partitions=False))
        self.tried = [(self.first.dsp, self.first.cycles)] if self.first else []
        self._most_bram = max(options.bram, self.first.bram if self.first else 0)
        self._ideal, self._postponed = 0, list[Move]()
        self.rating = self._present_rating()
        banked = rating_of(self._attempt(schedule, [])) or self.first
        self._starts_over_budget = banked is not None and banked.dsp > options.dsp

    def expect(self, regions: list[AffineRegion]) -> None:
        """Note how quick the whole could be, at five DSPs for each iteration in a cycle."""
        works = [sum([each.work for each in self._bands(self.schedule, r)]) for r in regions]
        self._ideal = sum(works) * 5 // max(self._options.dsp, 5)

    def postpone(self, regions: list[AffineRegion]) -> None:
        """Rate designs as if the regions that are still to come had plain pipelines.

        Nests share their DSPs, so one that is over the budget would hide what another saves.
        """
        if self._starts_over_budget:
            bands = [band for each in regions for band in self._bands(self.schedule, each)]
            self._postponed = [move("pipeline", band.names[-1]) for band in bands]
            self.rating = self._present_rating()

    def proposal(self, region: AffineRegion, deadline: float) -> tuple[Schedule, Rating | None]:
        """Return the best schedule that changes only this region. Raises UndecidedError if late."""
        loops = [op for top in region.ops(self.schedule._module) for op in top.walk() if op.loop()]
        outer = set(filter(inner_loops, loops))
        nest = nest_of(self.schedule, region.function)
        names = [each.name for each in reversed(nest.loops) if each.op in outer]
        innermost = [
            each.name for each in nest.loops if each.op in loops and not inner_loops(each.op)
        ]
        starts = [
            distributed(self.schedule, each, self._prefix(region))
            for each in (names, innermost + names)
        ]
        best = self.schedule, self.rating
        for start in {tuple(each.steps): each for each in [*starts, self.schedule]}.values():
            is_last_resort = start is self.schedule and starts[0].steps != start.steps
            if not is_last_resort or best[0] is self.schedule:
                found = self._improved(start, region, deadline)
                best = found if self._is_better(found[1], best[1]) else best
        return best

    def overlap_nests(self, deadline: float) -> None:
        """Make tasks of the nests, and streams of their arrays, where that pays and is proved."""
        top = StepDraft(self.schedule._module._root, self.schedule.name, False).top
        arrays = [user_name(name) for name, value in named_arrays(top) if value.op is not None]
        schedule, rating = self.schedule, self.rating
        with suppress(UndecidedError, LimitError):
            for each in [move("dataflow"), *[move("stream", name) for name in arrays]]:
                schedule, rating = self._with_best(schedule, rating, [[each]], deadline)
            if schedule.steps != self.schedule.steps:
                seconds = max(deadline - time.monotonic(), 1e-3)
                proof = prove(
                    self.schedule.module,
                    schedule.module,
                    timeout=seconds,
                    noalias=schedule._noalias,
                    top=schedule.name,
                )
                if proof.verdict == "proved":
                    self.schedule, self.rating = schedule, rating

    def finished(self) -> Schedule:
        """Return the schedule with its partitions."""
        return _partitioned(self.schedule, self.rating.partitions if self.rating else [])

    def _attempt(self, schedule: Schedule, moves: list[Move]) -> _Attempt:
        return _Attempt(schedule, moves + self._postponed, self._options)

    def _present_rating(self) -> Rating | None:
        """Return the rating of the schedule so far, with partitions only if they pay."""
        attempt = self._attempt(self.schedule, [])
        plain, banked = rating_of(attempt._replace(gets_partitions=False)), rating_of(attempt)
        return banked if plain is not None and self._is_better(banked, plain) else plain

    def _with_best(
        self, schedule: Schedule, rating: Rating | None, choices: list[list[Move]], deadline: float
    ) -> tuple[Schedule, Rating | None]:
        """Return a schedule with the best of some further steps, or as it is."""
        attempts = [self._attempt(schedule, each) for each in choices]
        best: list[Move] = []
        rated = spread(rating_of, attempts, self._options.jobs, self._options.scheduler)
        with closing(rated):
            for moves, found in zip(tracked(choices, "designs"), rated, strict=True):
                check_deadline(deadline)
                self.tried += [(found.dsp, found.cycles)] if found else []
                if self._is_better(found, rating):
                    best, rating = moves, found
        return after(schedule, best) or schedule, rating

    def _is_better(self, new: Rating | None, old: Rating | None) -> bool:
        if new is None or old is None or new.bram > self._most_bram:
            return new is not None and old is None
        excesses = [max(each.dsp - self._options.dsp, 0) for each in (new, old)]
        return (excesses[0], new.cycles) < (excesses[1], old.cycles * _GAIN)

    def _prefix(self, region: AffineRegion) -> str:
        return "" if region.function == self.schedule.name else region.function + ":"

    def _bands(self, schedule: Schedule, region: AffineRegion) -> list[Unrollings]:
        """Return the bands of a region to which the user has given no directive."""
        nest = nest_of(schedule, region.function)
        directives = FunctionDirectives(nest.function)
        return [
            Unrollings(nest, band, self._costs, self._prefix(region))
            for band in innermost_bands(nest, region.ops(schedule._module))
            if all(directives.of(each.op)[:2] == (None, None) for each in band[-1].around)
        ]

    def _improved(
        self, schedule: Schedule, region: AffineRegion, deadline: float
    ) -> tuple[Schedule, Rating | None]:
        rating = rating_of(self._attempt(schedule, []))
        for band in sorted(self._bands(schedule, region), key=lambda each: -each.work):
            choices = band.moves(self._options.dsp, self._ideal // _NEGLIGIBLE)
            choices += self._reuses(band)
            schedule, rating = self._with_best(schedule, rating, choices, deadline)
        return schedule, rating

    def _reuses(self, band: Unrollings) -> list[list[Move]]:
        """Return steps that buffer the arrays behind AXI ports, which cannot be partitioned."""
        effects = [effect for op in band.band[0].op.walk() for effect in op.effects() or ()]
        ports = [each.memref for each in effects if interface_mode(each.memref) == "m_axi"]
        names = [user_name(each.name) for each in dict.fromkeys(ports) if ports.count(each) > 1]
        if not names:
            return []
        last = move("pipeline", band.names[-1])
        sliding = [move("reuse_at", name, loop) for name in names for loop in band.names[-2:]]
        copied = [move("buffer_at", name, band.names[-2:][0]) for name in names]
        return [[*sliding, last], [*copied, last]]
