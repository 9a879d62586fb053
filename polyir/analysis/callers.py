"""What holds of a function's arguments because every call of it is known.

Each call is summarised by bounds and strides of the integers and sizes that it passes, and by
bounds on their differences. A summary speaks of the calls that happen when the program runs, so
no rewrite that keeps the program's meaning makes it untrue.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from itertools import combinations
from math import gcd
from typing import Final, NamedTuple

from polyir.affine.conditions import TRUE, Condition, Constraint, all_of, any_of, equal
from polyir.affine.expr import MOD, Expr, combine, constant, variable
from polyir.affine.solve.solver import Solver
from polyir.analysis.memory.sizes import Sizes
from polyir.analysis.values.facts import Facts
from polyir.analysis.values.integer_model import IntegerModel
from polyir.analysis.values.to_affine_map import is_linear
from polyir.analysis.values.variables import width_of
from polyir.ir.core import Op, Value
from polyir.ir.nesting import scope_of
from polyir.ir.symbols import Symbols, is_defined_function
from polyir.ir.types import MEMREF
from polyir.support.errors import LimitError, UndecidedError

Given = Callable[[Op, IntegerModel], list[Condition]]

_MAX_DEPTH: Final = 16
_MAX_ANCESTORS: Final = 1000
_MAX_CASES: Final = 4  # So many different calls are told apart. Of more, only the hull is kept.
_MAX_RELATED: Final = 8  # Differences are bounded among so many arguments.
_LARGE: Final = (1 << 31) - 1  # A bound so far off comes from a type, and decides nothing.


class _Passed(NamedTuple):
    """The integer argument at `position`, or with an `axis`, that size of the memref there."""

    position: int
    axis: int | None


class _Span(NamedTuple):
    """Values from `low` to `high` that are `sample` modulo `stride`. Stride 0 allows only that."""

    low: int | None
    high: int | None
    sample: int
    stride: int

    def joined(self, other: _Span) -> _Span:
        low = None if self.low is None or other.low is None else min(self.low, other.low)
        high = None if self.high is None or other.high is None else max(self.high, other.high)
        stride = gcd(self.stride, other.stride, self.sample - other.sample)
        return _Span(low, high, self.sample, stride)

    def conditions(self, expr: Expr) -> list[Condition]:
        if not self.stride:
            return [equal(expr, constant(self.sample))]
        found: list[Condition] = []
        if self.low is not None and self.low > -_LARGE:
            found.append(Constraint(expr.shifted(-self.low), False))
        if self.high is not None and self.high < _LARGE:
            found.append(Constraint(expr.scaled(-1).shifted(self.high), False))
        if 1 < self.stride < _LARGE:
            offset = expr.shifted(-(self.sample % self.stride))
            found.append(Constraint(combine(MOD, offset, constant(self.stride)), True))
        return found


_Summary = dict[Expr, _Span]  # Its keys are slots, and differences of two.


class _Caller:
    """The facts and the sizes in a function that makes calls."""

    def __init__(self, function: Op, top: Facts) -> None:
        self.function, self.top = function, top
        self._sizes: Sizes | None = None

    def passed(self, operand: Value, axis: int | None) -> Expr:
        if axis is None:
            return self.top.model.expr_of(operand)
        if self._sizes is None:
            self._sizes = Sizes(self.top.model)
            for op in self.function.walk()[1:]:
                self._sizes.note(op)
        return self._sizes.of(operand)[axis]


class Callers:
    """Gives the facts at the top of functions. `assumed` gives those that the user has promised."""

    def __init__(self, symbols: Symbols, solver: Solver, assumed: Given) -> None:
        self._symbols, self._solver, self._assumed = symbols, solver, assumed
        self._summaries: dict[Op, tuple[list[_Passed], list[Condition]]] = {}
        self._callers: dict[Op, _Caller] = {}
        self._depth = 0

    def forget(self, function: Op) -> None:
        """Drop the model of a function that has changed. The summaries remain true."""
        if self._callers:
            self._callers.pop(function, None)

    def renewed(self) -> list[Op]:
        """Summarise anew, and return the functions whose callers now tell something else."""
        old, self._summaries = self._summaries, {}
        self._callers.clear()
        return [f for f, was in old.items() if was[0] and not f.erased and self._of(f)[1] != was[1]]

    def in_terms_of(self, function: Op, model: IntegerModel) -> list[Condition]:
        """Return what holds at the top of `function`, over the variables of `model`."""
        slots, conditions = self._of(function)
        assumed, meanings = self._assumed(function, model), dict[str, Expr]()
        used = all_of(conditions).variables() if conditions else []
        for slot in [slot for slot in slots if _name(slot) in used]:
            value = function.entry().arguments[slot.position]
            meanings[_name(slot)] = (
                model.expr_of(value) if slot.axis is None else model.argument_size(value, slot.axis)
            )
        return assumed + [each.substitute(meanings) for each in conditions]

    def _of(self, function: Op) -> tuple[list[_Passed], list[Condition]]:
        if function not in self._summaries:
            is_closed = is_defined_function(function) and self._symbols.is_internal(function)
            slots = _slots(function) if is_closed else []
            calls = self._symbols.callers(function) if slots else None
            self._summaries[function] = slots if calls else [], []  # A cycle will find this.
            if calls and self._depth < _MAX_DEPTH and not self._may_recurse(function):
                self._depth += 1
                with suppress(UndecidedError, LimitError):
                    self._summaries[function] = slots, self._summarise(slots, calls)
                self._depth -= 1
        return self._summaries[function]

    def _may_recurse(self, function: Op) -> bool:
        """Its own calls would be all that is known of a function whose other callers never run."""
        found, seen = [function], {function}
        for each in found:  # The list grows as we go.
            for caller in [scope_of(call) for call in self._symbols.callers(each) or ()]:
                if caller is function or len(found) > _MAX_ANCESTORS:
                    return True
                if caller not in seen:
                    seen.add(caller)
                    found.append(caller)
        return False

    def _summarise(self, slots: list[_Passed], calls: list[Op]) -> list[Condition]:
        hull: _Summary | None = None
        cases: dict[Condition, None] = {}
        for call in calls:
            summary = self._at_call(slots, call)
            if summary is not None:
                known = summary if hull is None else hull
                hull = {k: span.joined(summary[k]) for k, span in known.items() if k in summary}
                cases[all_of(_conditions(summary))] = None
                if TRUE in cases:
                    return []
        found = _conditions(hull or {})
        is_finer = 1 < len(cases) <= _MAX_CASES and all_of(found) not in cases
        return [*found, any_of(list(cases))] if is_finer else found

    def _at_call(self, slots: list[_Passed], call: Op) -> _Summary | None:
        """Return what a call passes, or None if it never runs."""
        function = scope_of(call)
        if function not in self._callers:
            model = IntegerModel()
            top = Facts(model, self._solver, self.in_terms_of(function, model), True)
            self._callers[function] = _Caller(function, top)
        caller = self._callers[function]
        self._solver.restart_clock()
        facts = caller.top.at(call)
        if facts.excludes(TRUE):
            return None
        passed: dict[Expr, Expr] = {}
        for slot in slots:
            operand = call.operands[slot.position]
            if facts.excludes(facts.model.poison(operand)):  # A callee may ignore poison.
                passed[variable(_name(slot))] = caller.passed(operand, slot.axis)
        summary = {key: _span(expr, facts, True) for key, expr in passed.items()}
        for first, second in combinations(list(passed)[:_MAX_RELATED], 2):
            summary[first.minus(second)] = _span(passed[first].minus(passed[second]), facts, False)
        return summary


def _slots(function: Op) -> list[_Passed]:
    found: list[_Passed] = []
    for position, value in enumerate(function.entry().arguments):
        if value.use_count and width_of(value.type):
            found.append(_Passed(position, None))
        elif value.use_count and value.type.kind == MEMREF:
            shape = value.type.shape or ()
            found += [_Passed(position, axis) for axis, size in enumerate(shape) if size < 0]
    return found


def _name(slot: _Passed) -> str:
    return f"a{slot.position}" if slot.axis is None else f"a{slot.position}_{slot.axis}"


def _span(expr: Expr, facts: Facts, wants_stride: bool) -> _Span:
    if not expr.atoms:
        return _Span(expr.constant, expr.constant, expr.constant, 0)
    low, high = facts.range_of(expr)
    if low is not None and low == high:
        return _Span(low, high, low, 0)
    point = facts.point_where(any_of([Constraint(expr, False), Constraint(expr, False).negated()]))
    if not wants_stride or point is None or not is_linear(expr):
        return _Span(low, high, 0, 1)
    origin = dict.fromkeys(Constraint(expr, False).variables(), 0)
    sample, stride = expr.value_at(origin | point), 0
    while stride != 1:  # Each round finds a proper divisor of the stride.
        offset = expr.shifted(-sample)
        rest = combine(MOD, offset, constant(stride)) if stride else offset
        point = facts.point_where(Constraint(rest, True).negated())
        if point is None:
            break
        finer = gcd(stride, offset.value_at(origin | point))
        stride = finer if finer != stride and finer < _LARGE else 1
    return _Span(low, high, sample, stride)


def _conditions(summary: _Summary) -> list[Condition]:
    """Leave out what is known of a difference from the bounds of its two sides alone."""
    found: list[Condition] = []
    for expr, span in summary.items():
        if len(expr.atoms) == 2:
            sides = [summary[variable(atom.key)] for atom in expr.atoms]
            first, second = sides if expr.coefficients[0] > 0 else sides[::-1]
            low = None if span.low == _difference(first.low, second.high) else span.low
            high = None if span.high == _difference(first.high, second.low) else span.high
            is_exact = not span.stride and (low is not None or high is not None)
            span = span if is_exact else _Span(low, high, 0, 1)
        found += span.conditions(expr)
    return found


def _difference(left: int | None, right: int | None) -> int | None:
    return None if left is None or right is None else left - right
