"""Applies random schedule steps to a random nest, and holds each result to the nest itself."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

from polyir.api import module as api
from polyir.hls.errors import ScheduleError
from polyir.hls.schedules import Schedule
from polyir.ir.symbols import defined_functions, symbol_name
from polyir.support.errors import DirectiveWarning, InternalError, ParseError
from polyir.testing import mlir_opt
from polyir.testing.choices import Choices
from polyir.testing.oracles.analysis import ARGUMENTS
from polyir.testing.oracles.nests import random_nest
from polyir.testing.oracles.stages import random_products, random_stages
from polyir.testing.oracles.traces import TracedRuns
from polyir.transform.memory.partitioning import named_arrays

_STEPS = 4


class TriedStep(NamedTuple):
    """A step, the text after it, the error that refused it, and what is wrong, if anything."""

    name: str
    arguments: tuple[Any, ...]
    text: str
    refusal: ScheduleError | None
    fault: str | None


def try_schedule(seed: int) -> str | None:
    """Return what goes wrong with the steps that `seed` gives, and the case; None if nothing."""
    choose = Choices.seeded(seed, 0)
    text = random_stages(choose) if seed % 2 else random_nest(choose, is_risky=False)
    calls, fault = "", None
    latest = text
    for step in random_steps(choose, text):
        calls, latest, fault = f"{calls}.{step.name}{step.arguments}", step.text, step.fault
    if not fault and latest != text and mlir_opt.installed():
        if not mlir_opt.reprinted([latest])[0]:
            fault = f"mlir-opt refuses the result: {mlir_opt.complaint(latest)}"
    return fault and f"{fault}\n// Schedule(text, noalias=True){calls}\n{text}"


def try_automatic(seed: int) -> str | None:
    """Return how the automatic schedule of this seed's program differs from it; None if not."""
    choose, target = Choices.seeded(seed, 0), ("hls", "cpu")[seed % 2]
    if seed % 4 < 2:
        text = random_nest(choose, is_risky=False)
    else:
        text = random_stages(choose) if target == "hls" else random_products(choose)
    with warnings.catch_warnings(action="ignore", category=DirectiveWarning):
        schedule = Schedule(text, "f", noalias=True).auto(target, dsp=12, timeout=5)
    fault = _difference(TracedRuns(text), str(schedule))
    return fault and f"{fault}\n// Schedule(text, noalias=True).auto({target!r}, dsp=12)\n{text}"


def random_steps(choose: Choices, text: str) -> Iterator[TriedStep]:
    """Yield a few steps of one schedule, up to the first that is at fault."""
    schedule, expected = Schedule(text, "f", noalias=True), TracedRuns(text)
    for _ in range(_STEPS):
        before, refusal = str(schedule), None
        name, arguments = _random_step(choose, before)
        try:
            # Random steps often undo each other's directives.
            with warnings.catch_warnings(action="ignore", category=DirectiveWarning):
                getattr(schedule, name)(*arguments)
        except ScheduleError as error:
            refusal = error
        after = str(schedule)
        fault = _bad_refusal(refusal, before, after) if refusal else _difference(expected, after)
        yield TriedStep(name, arguments, after, refusal, fault)
        if fault:
            return


def _random_step(choose: Choices, text: str) -> tuple[str, tuple[Any, ...]]:
    root = api.parse(text)._root
    defined = defined_functions(root)
    functions = [symbol_name(each) for each in defined]
    names = [loop.name for each in api.analyze(text) for loop in each.loops]
    arrays = list(dict.fromkeys([name[1:] for each in defined for name, _ in named_arrays(each)]))
    if not names:
        return "optimize", ()
    start = choose.below(len(names))
    body = [op for op in root.walk() if op.loop() is not None][start].walk()
    touched = [effect.memref.name[1:] for op in body for effect in op.effects() or ()] or arrays
    band = names[max(start - 1, 0) :][: choose.pick((2, 2, 3))]
    steps: list[tuple[str, tuple[Any, ...]]] = [
        ("unroll", (names[start], choose.pick((None, None, 2, 3, 4)))),
        ("tile", (names[start], choose.between(1, 4))),
        ("tile", (band, [choose.between(2, 3) for _ in band])),
        ("interchange", (band[0], band[-1])),
        ("make_perfect", (choose.pick((names[0], names[start])),)),
        ("pipeline", (names[start], choose.between(1, 2))),
        ("partition", ("a", choose.pick(("cyclic:2", "block:4", "complete")))),
        ("optimize", ("all",)),
        ("fuse", (names[start], choose.pick(names))),
        ("distribute", (names[start],)),
        ("skew", (band[0], band[-1], choose.between(1, 2))),
        ("flatten", (band[0], band[-1])),
        ("unroll_and_jam", (choose.pick((names[0], names[start])), choose.between(2, 3))),
        ("partial_sums", (names[-1], choose.between(2, 3))),
        ("buffer_at", (choose.pick(touched), names[start])),
        ("reuse_at", (choose.pick(touched[:2]), names[start])),
        ("partition", (choose.pick(arrays),)),
        ("bind_storage", (choose.pick(arrays), "ram_2p")),
        ("interface", (choose.pick(arrays), "ap_memory")),
        ("dataflow", ()),
        ("stream", (choose.pick(("t", "t", "u", "b")),)),
        ("inline", (choose.pick([each for each in functions if each != "f"] or functions),)),
    ]
    return choose.weighted(
        steps, (5, 2, 3, 7, 5, 1, 1, 1, 4, 4, 3, 2, 4, 2, 5, 7, 1, 1, 1, 2, 6, 2)
    )


def _bad_refusal(refusal: ScheduleError, before: str, after: str) -> str | None:
    if isinstance(refusal, InternalError):
        return f"the step makes invalid IR: {refusal}"
    if after != before:
        return "a step was refused, but changed the schedule"
    return TracedRuns(before).refutation(refusal.dependence) if refusal.dependence else None


def _difference(expected: TracedRuns, text: str) -> str | None:
    try:
        runs = TracedRuns(text)
    except ParseError as error:
        return f"the result cannot be read: {error.message}"
    for n in ARGUMENTS:
        run = runs.at(n)
        if expected.at(n).error is None and run.outcome != expected.at(n).outcome:
            return f"with n={n}, {run.error.message if run.error else 'the results differ'}"
    return None
