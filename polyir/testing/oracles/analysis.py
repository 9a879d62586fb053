"""Holds what `polyir.analyze` claims of a random nest to what its runs do."""

from __future__ import annotations

import re
from collections.abc import Iterator

from polyir.api import module as api
from polyir.api.analysis import AccessAnalysis, FunctionAnalysis
from polyir.testing.choices import Choices
from polyir.testing.oracles.nests import random_nest
from polyir.testing.oracles.traces import TracedRun, TracedRuns

ARGUMENTS = (5, 0, -2)
_CONSTANT_LOOP = re.compile(r"affine\.for (%\w+) = (-?\d+) to (\d+)(?: step (\d+))?")


def try_analysis(seed: int) -> str | None:
    """Return a false claim about the nest that `seed` gives, and then the nest; or None."""
    text = random_nest(Choices.seeded(seed, 0), is_risky=True)
    wrong = next(false_claims(text, api.analyze(text, noalias=True)[0]), None)
    return None if wrong is None else f"{wrong}\n{text}"


def false_claims(text: str, function: FunctionAnalysis) -> Iterator[str]:
    """Yield each claim about a function that a run refutes."""
    runs = TracedRuns(text)
    for n in ARGUMENTS:
        run = runs.at(n)
        yield from _false_bounds(function, run, n)
        if run.error is None:
            yield from _missed_dependences(function, run)
            yield from _false_orders(function, run)
    yield from _false_parallels(text, function, runs)
    for dependence in [*function.dependences, *[loop.dependence for loop in function.loops]]:
        if dependence is not None and (wrong := runs.refutation(dependence)):
            yield wrong


def _is_called_safe(access: AccessAnalysis, n: int) -> bool:
    safe = access.precondition
    if safe is not None and tuple(safe.symbols) == ("n",):
        return {"n": n} in safe
    return access.in_bounds is True


def _false_bounds(function: FunctionAnalysis, run: TracedRun, n: int) -> Iterator[str]:
    if run.error is None:
        for access in function.accesses:
            if access.in_bounds is False:
                yield f"line {access.line} is called out of bounds, but runs with n={n}"
        return
    # A view or a subscript at fault is followed by an access that shows its fault.
    access = next(each for each in function.accesses if each.line >= (run.error.line or 0))
    if _is_called_safe(access, n):
        yield f"line {access.line} is called in bounds, but with n={n}, {run.error.message}"


def _missed_dependences(function: FunctionAnalysis, run: TracedRun) -> Iterator[str]:
    listed = {(d.source_line, d.sink_line, d.carrier): d for d in function.dependences}
    loops, is_complete = {loop.line: loop for loop in function.loops}, not function.doubts
    seen = {(m.source.line, m.sink.line, m.carrier, m.distance) for m in run.meetings()}
    for source, sink, carrier, distance in sorted(seen, key=str):
        real = f"line {sink} depends on line {source} at distance {distance}"
        if carrier is not None:
            loop, gap = loops[carrier], next(filter(None, distance))
            if loop.parallel:
                yield f"loop {loop.name} is called parallel, but {real}"
            if gap < (loop.min_distance or 0):
                yield f"loop {loop.name} is given the distance {loop.min_distance}, but {real}"
        found = listed.get((source, sink, carrier))
        if found is None and is_complete:
            yield f"{real}, which is not listed"
        for (low, high), gap in zip(found.distance if found else (), distance, strict=False):
            if (low is not None and gap < low) or (high is not None and gap > high):
                yield f"{real}, which is outside the listed range"


def _false_orders(function: FunctionAnalysis, run: TracedRun) -> Iterator[str]:
    """Check the legality of exchanging and tiling the two outer loops."""
    if len(function.loops) < 2 or function.loops[1].depth != 1:
        return
    outer, inner = function.loops[:2]
    for meeting in run.meetings():
        first, second = meeting.source.iteration, meeting.sink.iteration
        if len(meeting.distance) > 1 and first[0] < second[0] and first[1] > second[1]:
            if (
                function.can_interchange(outer, inner).legal
                or function.can_tile(outer, inner).legal
            ):
                yield f"reordering is called legal, but {second} depends on {first}"
            return


def _false_parallels(text: str, function: FunctionAnalysis, runs: TracedRuns) -> Iterator[str]:
    """Run each parallel loop backwards, since a trace does not show what `iter_args` carry."""
    for loop in function.loops:
        lines = text.split("\n")
        header = _CONSTANT_LOOP.search(lines[loop.line - 1])
        if header is None or not loop.parallel:
            continue
        name, start = header[1], int(header[2])
        values = range(start, int(header[3]), int(header[4] or 1))
        if values:
            mirror = f"affine_map<(x) -> ({start + values[-1]} - x)>({name}_back)"
            lines[loop.line - 1] = lines[loop.line - 1].replace(f"for {name} ", f"for {name}_back ")
            lines[loop.line - 1] += f" {name} = affine.apply {mirror}"
            backwards, n = TracedRuns("\n".join(lines)), ARGUMENTS[0]
            if not runs.at(n).error and backwards.at(n).outcome != runs.at(n).outcome:
                yield f"loop {loop.name} is called parallel, but gives another result backwards"
