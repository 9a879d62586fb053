"""Finds the types and the ranges of a loop's variables, by trial runs of its body."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from polyir.affine.intervals import Interval
from polyir.frontend.builder import TypedBuilder
from polyir.frontend.errors import TranslationError
from polyir.frontend.floats import unrounded
from polyir.frontend.precision import CheckedArithmetic
from polyir.frontend.promotion import WEAK_INT, joint_type, placeholder, settled, type_of
from polyir.frontend.python.loops import Carried
from polyir.frontend.ranges import ANY, Knowledge, Numbers, fits, hull, magnitude, span_of
from polyir.frontend.types import Kind, ScalarType, index
from polyir.frontend.values import TypedValue

_MOST_TRIALS = 8
# An index enters a trial with this magnitude, which is so large that a sum and a product differ.
_PROBE = 1 << 400


def carried_variables(
    out: TypedBuilder,
    checked: CheckedArithmetic,
    initial: dict[str, Any],
    iteration: Callable[[Carried], dict[str, Any]],
    trips: int,
) -> tuple[dict[str, ScalarType], dict[str, Knowledge]]:
    """Widen each variable's type until the loop keeps it: `total = 0` may become a float."""
    guesses = {name: placeholder(type_of(x), x) for name, x in initial.items()}
    first = {name: unrounded(out.ranges, x) for name, x in initial.items()}
    known = {name: replace(out.ranges.of(x), unrounded=first[name]) for name, x in initial.items()}
    reached = {name: [x] if type(x) is int else [] for name, x in initial.items()}
    checked.reached |= {guesses[name].value: reached[name] for name in initial}
    growing: list[str] = []
    for trial in range(_MOST_TRIALS + 2 * len(initial)):
        with out.trial():
            ends = iteration({n: _probed(out, guess, known[n]) for n, guess in guesses.items()})
        types = {n: joint_type(ends[n], guess) for n, guess in guesses.items()}
        types = {n: _holding(type_, initial[n], reached[n]) for n, type_ in types.items()}
        before = known
        known = {n: checked.either(type_, initial[n], ends[n]) for n, type_ in types.items()}
        known = {n: _widened(known[n], first[n], trial) for n in known}
        growing = [name for name in initial if types[name] != guesses[name].type]
        if not growing and all(_sort(known[name]) == _sort(before[name]) for name in initial):
            types = {name: settled(type_) for name, type_ in types.items()}
            indices = [name for name in initial if types[name] == index]
            spans = {
                n: known[n].span if fits(known[n].span, t) else span_of(t) for n, t in types.items()
            }
            starts = [out.ranges.span(initial[name]) for name in indices]
            spans |= _grown({name: known[name].span for name in indices}, starts, trips)
            return types, {n: replace(_unprobed(known[n]), span=spans[n]) for n in initial}
        guesses |= {name: placeholder(types[name]) for name in growing}
        if any(types[name].width > 512 for name in growing):
            break
    name = (growing or list(initial))[0]
    raise TranslationError(
        f"'{name}' grows wider in each iteration: declare its type before the loop, "
        f"as in '{name}: Fixed(32, 16) = 0'"
    )


def _widened(known: Knowledge, first: Numbers, trial: int) -> Knowledge:
    """Give up on listing the Python numbers that a float may be, once they could be a sequence."""
    is_growing = len(known.unrounded - first) > 2 or (trial > 3 and known.unrounded != first)
    return replace(known, unrounded=ANY) if is_growing else known


def _probed(out: TypedBuilder, guess: TypedValue, known: Knowledge) -> Any:
    span = known.span if guess.type.kind in (Kind.FLOAT, Kind.FIXED) else span_of(guess.type)
    span = (-_PROBE, _PROBE) if guess.type in (index, WEAK_INT) else span
    return out.ranges.noted(guess, replace(_unprobed(known), span=span))


def _unprobed(known: Knowledge) -> Knowledge:
    """Drop the wraps in 64 bits, which may be the probe's own doing, and a float's extent."""
    return replace(known, losses=tuple(x for x in known.losses if x.bits < 64), extent=None)


def _holding(type_: ScalarType, first: Any, reached: list[int]) -> ScalarType:
    """Widen a type to hold the first value, and what Python computes from it while it is an int."""
    type_ = joint_type(first, placeholder(type_))
    for number in reached if type_.kind == Kind.INT else ():
        type_ = joint_type(number, placeholder(type_))
    return type_


def _sort(known: Knowledge) -> object:
    losses = {(x.lost, x.bits) for x in _unprobed(known).losses}
    return known.plain, losses, known.unrounded, known.is_python


def _grown(ends: dict[str, Interval], starts: list[Interval], trips: int) -> dict[str, Interval]:
    """Return the ranges of indices after `trips` iterations, from those after the probing one."""
    bounded = {name: span for name, span in ends.items() if magnitude(span) < _PROBE >> 200}
    most = magnitude(hull((1, 1), *starts, *bounded.values()))
    spans = {}
    for name, span in ends.items():
        step = max(magnitude(span) - _PROBE, 0)
        if step < _PROBE >> 1:
            reach = most + step * trips
        else:
            reach = most * min(step // _PROBE + 2, 1 << 64) ** min(trips, 64)
        spans[name] = bounded.get(name, (-reach, reach))
    return spans
