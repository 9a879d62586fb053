"""Schedules each region of a function, and keeps only what is proved."""

from __future__ import annotations

import time
from typing import Literal, NamedTuple

from polyir.analysis.loops.carried import Carried
from polyir.analysis.values.loop_view import Loop, inner_loops, is_affine_for
from polyir.api.module import Module
from polyir.dialects.directives.loops import PARALLEL
from polyir.hls.automatic.regions import ALONE, AffineRegion, doubt_of, regions_of
from polyir.hls.schedules import Schedule
from polyir.hls.steps.checking import REFUSALS
from polyir.hls.steps.drafts import StepDraft, scheduled_function
from polyir.ir.attributes import UNIT
from polyir.ir.source import Location
from polyir.ir.symbols import Symbols
from polyir.simplify.schedule_options import ScheduleOptions
from polyir.support.files import image_format_of, replace_files
from polyir.transform.calls.inlining import inline
from polyir.transform.errors import TransformError


class RegionOutcome(NamedTuple):
    """What became of a region. A "warning" tells of a schedule that was found, but not kept."""

    kind: Literal["rewrite", "missed", "warning"]
    location: Location
    message: str


class Scheduled(NamedTuple):
    """A schedule, what became of its regions, and the DSPs and the cycles of each design tried."""

    schedule: Schedule
    outcomes: list[RegionOutcome]
    tried: list[tuple[int, int]]


def scheduled(schedule: Schedule, options: ScheduleOptions) -> Scheduled:
    """Return a copy of a schedule with the steps that suit a target."""
    start = Schedule(schedule).name_loops()
    if str(start) == str(schedule):
        start = Schedule(schedule)
    found = (_for_hardware if options.target == "hls" else _for_processor)(start, options)
    if not any(each.kind == "rewrite" for each in found.outcomes):
        found = found._replace(schedule=Schedule(schedule))  # Its loops need no new names.
    if options.plot is not None:
        from polyir.hls.automatic.front import plot_front

        image = plot_front(
            found.tried, f"Designs for {schedule.name}", image_format_of(options.plot)
        )
        replace_files({options.plot: image})
    return found


def _as_python(steps: list[str]) -> str:
    return "".join([f"\n  schedule.{each}" for each in steps])


def _stays(region: AffineRegion, error: Exception) -> RegionOutcome:
    return RegionOutcome("warning", region.location, f"this nest stays as it is: {error}")


def _regions(schedule: Schedule, reaches_callees: bool) -> list[AffineRegion]:
    draft = StepDraft(schedule._module._root, schedule.name, False)
    functions = draft.functions if reaches_callees else [draft.top]
    return [region for function in functions for region in regions_of(function)]


def _hint(schedule: Schedule, region: AffineRegion) -> str:
    is_separate = region.cut_out(schedule._module, schedule._noalias)[1]
    return (
        ""
        if is_separate or schedule._noalias
        else "; if its arrays never overlap, say so with --noalias"
    )


def _for_hardware(schedule: Schedule, options: ScheduleOptions) -> Scheduled:
    from polyir.hls.automatic.hardware import HardwareSearch

    search, outcomes = HardwareSearch(schedule, options), list[RegionOutcome]()
    home = scheduled_function(schedule._module._root, schedule.name).location()
    first, regions = search.first, _regions(schedule, True)
    if first is None:
        reason = f"@{schedule.name} stays as it is: `polyir estimate` gives no cycles for it"
        return Scheduled(schedule, [RegionOutcome("warning", home, reason)], [])
    search.expect(regions)
    for number in reversed(range(len(regions))):  # Then no change moves a region that is to come.
        old, deadline = search.schedule, time.monotonic() + options.seconds
        region = _regions(old, True)[number]
        try:
            search.postpone(_regions(old, True)[:number])
            new, rating = search.proposal(region, deadline)
            if new.steps == old.steps:
                reason = f"this nest stays: no design for it is quicker{_hint(old, region)}"
                outcomes.append(RegionOutcome("missed", region.location, reason))
                continue
            (one, is_separate), (other, _) = [
                region.cut_out(s._module, s._noalias) for s in (old, new)
            ]
            if doubt := doubt_of(one, other, is_separate, max(deadline - time.monotonic(), 1e-3)):
                raise TransformError(f"its schedule is not proved: {doubt}")
            search.schedule, search.rating = new, rating
        except REFUSALS as error:
            outcomes.append(_stays(region, error))
    search.postpone([])
    search.overlap_nests(time.monotonic() + options.seconds)
    final, rating = search.finished(), search.rating or first
    if final.steps != schedule.steps:
        figures = f"{rating.cycles:,} cycles and {rating.dsp:,} DSPs"
        figures += f", from {first.cycles:,} and {first.dsp:,}"
        message = f"scheduled @{schedule.name} and proved it; estimated at {figures}"
        outcomes.append(RegionOutcome("rewrite", home, message + _as_python(final.steps)))
    budgets = (rating.dsp, options.dsp, "DSPs"), (rating.bram, options.bram, "block RAMs")
    for used, most, what in budgets:
        if used > most:
            message = f"@{schedule.name} needs {used:,} {what}, though only {most:,} were allowed"
            outcomes.append(RegionOutcome("warning", home, message))
    return Scheduled(final, outcomes, search.tried)


def _for_processor(schedule: Schedule, options: ScheduleOptions) -> Scheduled:
    from polyir.hls.automatic.processor import for_processor

    outcomes: list[RegionOutcome] = []
    for number in reversed(range(len(_regions(schedule, True)))):
        region, deadline = _regions(schedule, True)[number], time.monotonic() + options.seconds
        try:
            module, is_separate = region.cut_out(schedule._module, schedule._noalias)
            start, doubt = Schedule(module, ALONE, noalias=schedule._noalias), ""
            choices = for_processor(start, deadline)
            for rest, choice in zip(range(len(choices), 0, -1), choices, strict=True):
                seconds = max(deadline - time.monotonic(), 1e-3) / rest
                if not (doubt := doubt_of(module, choice._module, is_separate, seconds)):
                    schedule._module = _put_back(choice, region)
                    message = "scheduled and proved: " + ".".join(choice.steps)
                    outcomes.append(RegionOutcome("rewrite", region.location, message))
                    break
            if doubt:
                raise TransformError(f"its schedule is not proved: {doubt}")
            if not choices:
                reason = f"this nest stays: no step improves it{_hint(schedule, region)}"
                outcomes.append(RegionOutcome("missed", region.location, reason))
        except REFUSALS as error:
            outcomes.append(_stays(region, error))
    outcomes += _mark_parallel(schedule)
    return Scheduled(schedule, outcomes, [])


def _put_back(choice: Schedule, region: AffineRegion) -> Module:
    """Inline the function ALONE, whose ops keep their comments and their names."""
    whole = Schedule(choice._module, region.function, noalias=choice._noalias)
    with whole._step("put it back", "") as draft:
        callee = scheduled_function(draft.root, ALONE)
        (call,) = Symbols(draft.root).callers(callee) or []
        draft.editor.attributes.note_names()  # The callee's names are not taken.
        # The comments that the steps have left behind pass to the op that follows the callee.
        draft.editor.before(call).insert(callee)
        inline(draft.editor, call, callee, moves=True)
        draft.editor.rewriter.erase(callee)
    return whole._module


def _mark_parallel(schedule: Schedule) -> list[RegionOutcome]:
    """Mark the outermost loop of each nest whose iterations are independent."""
    draft, outcomes = StepDraft(schedule._module._root, schedule.name, schedule._noalias), []
    for function in draft.functions:
        draft.enter(function)
        nest, marked = draft.nest(), set[Loop]()
        for loop in nest.loops:
            if (
                marked.isdisjoint(loop.around)
                and is_affine_for(loop.op)
                and inner_loops(loop.op)
                and Carried(nest, loop).is_free()
            ):
                marked.add(loop)
                if PARALLEL not in loop.op.attributes:
                    draft.editor.attributes.set(loop.op, {PARALLEL: UNIT})
                    outcomes.append(
                        RegionOutcome(
                            "rewrite",
                            loop.op.location(),
                            f"marked the loop {loop.name} as parallel",
                        )
                    )
    return outcomes
