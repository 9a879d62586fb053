"""The variables of an integer model, with what is known of each wherever it exists.

An axiom only ever defines or bounds its own variable: whatever the others are, even out of
their ranges after an overflow that gave poison, some value meets it. So it can join any question.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from polyir.affine.conditions import (
    AllOf,
    Condition,
    Constraint,
    Junction,
    all_of,
    any_of,
    at_least,
    equal,
    less_than,
)
from polyir.affine.expr import MOD, Expr, constant, floor_divide
from polyir.affine.intervals import Interval, interval_of
from polyir.affine.notation.mlir import positional
from polyir.ir.core import Value
from polyir.ir.types import INDEX_KIND, INTEGER, UNKNOWN, Type
from polyir.support.errors import LimitError

MAX_WIDTH: Final = 128
_ANY: Final = (-(1 << 2 * MAX_WIDTH), 1 << 2 * MAX_WIDTH)
_MAX_CASES: Final = 10  # Each definition by cases behind a variable can double a search.


def width_of(type_: Type) -> int:
    """Return the width of a scalar integer that the model follows, and 0 for any other type."""
    return type_.width if type_.kind & (INTEGER | INDEX_KIND) and type_.width <= MAX_WIDTH else 0


def signed_range(width: int) -> Interval:
    """Return the least and the greatest signed integer of this width; of any, for width 0."""
    return (-(1 << width - 1), (1 << width - 1) - 1) if width else _ANY


def between(expr: Expr, interval: Interval) -> Condition:
    """Return the condition that `expr` lies in an interval."""
    return all_of([at_least(expr, constant(interval[0])), at_least(constant(interval[1]), expr)])


class Variables:
    """A table of variables. `bounds_of` bounds one that was given no interval, on first need."""

    def __init__(self, bounds_of: Callable[[Value], Interval]) -> None:
        self.values: dict[str, Value] = {}  # The keys are the names of variables.
        self.axioms: dict[str, Condition] = {}
        self.alternatives: dict[str, list[Expr]] = {}  # Each variable is usually one of its own.
        self._bounds_of = bounds_of
        self._variables: dict[Value, Expr] = {}
        self._intervals: dict[str, Interval] = {}
        self._defined: dict[str, Expr] = {}  # Equal definitions share a variable.
        self._cases: dict[str, set[str]] = {}
        self._exact_where: dict[str, Condition] = {}  # Elsewhere, their axioms say too little.

    def of(self, value: Value) -> Expr:
        """Return the variable that stands for `value`."""
        found = self._variables.get(value)
        if found is None:
            found = self._variables[value] = positional("v", len(self._variables))
            self.values[found.atoms[0].key] = value
        return found

    def bounded(self, value: Value, interval: Interval) -> Expr:
        """Return the variable that stands for `value`, and give it an interval as its axiom."""
        found = self.of(value)
        self._intervals[found.atoms[0].key] = interval
        self.axioms[found.atoms[0].key] = between(found, interval)
        return found

    def forget_interval(self, value: Value) -> bool:
        """Forget what `bounds_of` said of `value`, and return whether it had said anything."""
        found = self._variables.get(value)
        if found is None or found.atoms[0].key in self.axioms:
            return False
        return self._intervals.pop(found.atoms[0].key, None) is not None

    def with_axioms(self, conditions: list[Condition]) -> list[Condition]:
        """Return the conditions, followed by the axioms of the variables that they involve."""
        if not self.axioms:
            return conditions
        found, used = conditions.copy(), set[str]()
        for condition in found:  # The list grows as we go.
            for key in condition.variables():
                if key in self.axioms and key not in used:
                    used.add(key)
                    found.append(self.axioms[key])
        return found

    def exactness(self, conditions: list[Condition]) -> list[Condition]:
        """Return what a point of the conditions must also meet, to be sure to occur."""
        if not self._exact_where:
            return []
        keys = all_of(self.with_axioms(conditions)).variables()
        return [self._exact_where[key] for key in keys if key in self._exact_where]

    def interval(self, expr: Expr) -> Interval:
        """Return bounds on `expr` that hold wherever its variables exist."""
        return interval_of(expr, self._variable_interval, _ANY)

    def _variable_interval(self, key: str) -> Interval:
        if key not in self._intervals:
            self._intervals[key] = self._bounds_of(self.values[key])
        return self._intervals[key]

    def plainly_holds(self, condition: Condition) -> bool:
        """Return whether intervals alone prove `condition`."""
        if isinstance(condition, Constraint):
            low, high = self.interval(condition.expr)
            return low == high == 0 if condition.is_equality else low >= 0
        assert isinstance(condition, Junction)
        verdicts = [self.plainly_holds(part) for part in condition.parts]
        return all(verdicts) if isinstance(condition, AllOf) else any(verdicts)

    def chosen(
        self,
        name: str,
        test: Condition,
        first: Expr,
        second: Expr,
        interval: Interval | None = None,
    ) -> Expr:
        """Return an expression that is `first` where `test` holds, and `second` elsewhere."""
        if first == second or self.plainly_holds(test):
            return first
        opposite = test.negated()
        if self.plainly_holds(opposite):
            return second
        definition = f"{test.key()}?{first.key()}:{second.key()}"
        found = self._defined.get(definition)
        if found is None:
            ends = self.interval(first) + self.interval(second)
            found = self.of(Value(name, UNKNOWN))
            cases = [all_of([test, equal(found, first)]), all_of([opposite, equal(found, second)])]
            self._define(found, definition, any_of(cases), interval or (min(ends), max(ends)))
            self.alternatives[found.atoms[0].key] = [first, second]
        return found

    def wrapped(self, name: str, expr: Expr, width: int) -> Expr:
        """Return the signed integer with the low bits of `expr`; any, if it wraps twice or more."""
        (least, most), (low, high), turn = signed_range(width), self.interval(expr), 1 << width
        if (low - least) // turn == (high - least) // turn:
            return expr.shifted(-((low - least) // turn) * turn)
        definition = f"{expr.key()}:i{width}"
        found = self._defined.get(definition)
        if found is None:
            found = self.of(Value(name, UNKNOWN))
            cases: list[Condition] = [equal(found, expr)]
            if high > most:
                cases.append(equal(found, expr.shifted(-turn)))
            if low < least:
                cases.append(equal(found, expr.shifted(turn)))
            if high > most + turn:
                cases.append(less_than(constant(most + turn), expr))
            if low < least - turn:
                cases.append(less_than(expr, constant(least - turn)))
            if high > most + turn or low < least - turn:
                self._exact_where[found.atoms[0].key] = between(expr, (least - turn, most + turn))
            axiom = all_of([between(found, (least, most)), any_of(cases)])
            self._define(found, definition, axiom, (least, most))
            self.alternatives[found.atoms[0].key] = [expr]
        return found

    def _define(
        self, variable: Expr, definition: str, axiom: Condition, interval: Interval
    ) -> None:
        key = variable.atoms[0].key
        cases = {key}
        for other in axiom.variables():
            cases.update(self._cases.get(other, ()))
        if len(cases) > _MAX_CASES:
            raise LimitError("it is defined by too many cases")
        self._cases[key], self._intervals[key], self.axioms[key] = cases, interval, axiom
        self._defined[definition] = variable


class ExactVariables(Variables):
    """Variables whose axioms are all definitions by two cases, which `definitions` keeps."""

    def __init__(self, bounds_of: Callable[[Value], Interval]) -> None:
        super().__init__(bounds_of)
        self.definitions: dict[str, tuple[Condition, Expr, Expr]] = {}

    def chosen(
        self,
        name: str,
        test: Condition,
        first: Expr,
        second: Expr,
        interval: Interval | None = None,
    ) -> Expr:
        """Return an expression that is `first` where `test` holds, and `second` elsewhere."""
        found = super().chosen(name, test, first, second, interval)
        if found is not first and found is not second:
            self.definitions[found.atoms[0].key] = test, first, second
        return found

    def wrapped(self, name: str, expr: Expr, width: int) -> Expr:
        """Return the signed integer with the low bits of `expr`."""
        (least, most), (low, high), turn = signed_range(width), self.interval(expr), 1 << width
        if (low - least) // turn == (high - least) // turn:
            return expr.shifted(-((low - least) // turn) * turn)
        if low < least - turn or high > most + turn:
            return floor_divide(MOD, expr.shifted(-least), turn).shifted(least)
        below = at_least(expr, constant(least))
        rest = self.chosen(name, below, expr, expr.shifted(turn), (least, max(high, most)))
        above = less_than(constant(most), expr)
        return self.chosen(name, above, expr.shifted(-turn), rest, (least, most))
