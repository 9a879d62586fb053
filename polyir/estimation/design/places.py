"""Where something runs in a design, and how often."""

from __future__ import annotations

import math
from typing import Any, Final

from polyir.affine.conditions import (
    TRUE,
    Condition,
    Constraint,
    all_of,
    at_least,
    conjuncts,
    less_than,
)
from polyir.affine.expr import ZERO, Expr, variable
from polyir.affine.integer_set import make_set
from polyir.affine.quantifiers import exists
from polyir.affine.spaces import BUILT, Space
from polyir.analysis.values.to_affine_map import is_linear
from polyir.estimation.amounts import UNBOUNDED, Amount, Number, load_sympy, tidy
from polyir.estimation.design.numbers import LoopAxis, Numbers
from polyir.estimation.design.planning import PlannedLoop
from polyir.ir.core import Op
from polyir.support.errors import LimitError, SetError, UndecidedError

Box = dict[str, tuple[int, int]]  # It has the first and the last value of each counter.
_COUNTING_SECONDS: Final = 5.0


class Level:
    """A loop that stays: its `counter` runs from 0 to below `trips`.

    If data decides how often, it `is_uncertain`, and `stated` is the range that is known.
    """

    def __init__(self, plan: PlannedLoop, counter: Expr, trips: Expr) -> None:
        self.plan, self.counter, self.trips = plan, counter, trips
        self.key = counter.atoms[0].key
        self.axis: LoopAxis | None = None
        self.is_uncertain, self.stated = False, UNBOUNDED

    def bounds(self) -> list[Condition]:
        """Return the conditions on its counter."""
        return [at_least(self.counter, ZERO), less_than(self.counter, self.trips)]


class Position:
    """The runs of its parent's place, with one more loop, or on one `side` of a `guard`.

    `doubt` is the innermost op around it that runs its body as data decides.
    """

    __slots__ = ("conditions", "depth", "doubt", "guard", "levels", "parent", "side")

    def __init__(self, parent: Position | None = None) -> None:
        self.parent = parent
        self.depth: int = parent.depth + 1 if parent else 0
        self.levels: tuple[Level, ...] = parent.levels if parent else ()
        self.conditions: tuple[Condition, ...] = parent.conditions if parent else ()
        self.doubt: Op | None = parent.doubt if parent else None
        self.guard: object = None
        self.side = 0

    def in_loop(self, level: Level) -> Position:
        """Return the place of a loop's body."""
        inner = Position(self)
        inner.levels = (*self.levels, level)
        inner.doubt = level.plan.op if level.is_uncertain else self.doubt
        return inner

    def under(self, condition: Condition | Op, guard: object = None, side: int = 0) -> Position:
        """Return the place where a condition holds, or where an op that tests data leads."""
        inner = Position(self)
        inner.guard, inner.side = guard, side
        if isinstance(condition, Op):
            inner.doubt = condition
        else:
            inner.conditions = (*self.conditions, condition)
        return inner

    def is_within(self, other: Position) -> bool:
        """Return whether this is `other`, or lies in it."""
        place: Position | None = self
        while place is not None and place.depth > other.depth:
            place = place.parent
        return place is other

    def box(self) -> tuple[Box, list[Condition]]:
        """Return the range of each counter of constant trips, and the conditions beside those."""
        box = {n.key: (0, n.trips.constant - 1) for n in self.levels if not n.trips.atoms}
        rest = [
            part
            for condition in self.conditions
            for part in conjuncts(condition)
            if not _narrow(box, part)
        ]
        return box, rest


def _narrow(box: Box, condition: Condition) -> bool:
    if not isinstance(condition, Constraint):
        return False
    expr = condition.expr
    if not expr.atoms:
        return condition.holds_at({})
    if len(expr.atoms) > 1 or expr.atoms[0].key not in box:
        return False
    (low, high), factor = box[expr.atoms[0].key], expr.coefficients[0]
    for sign in (1, -1) if condition.is_equality else (1,):
        if sign * factor > 0:
            low = max(low, -(sign * expr.constant // (sign * factor)))
        else:
            high = min(high, sign * expr.constant // (-sign * factor))
    box[expr.atoms[0].key] = low, high
    return True


class RunCounter:
    """Counts the runs of places, as if each op that tests data ran its body once.

    A formula need only hold where each loop whose trips follow from the sizes alone runs.
    """

    def __init__(self, numbers: Numbers) -> None:
        self._numbers, self._integers = numbers, numbers.integers
        self._counts: dict[Position, Number | None] = {}
        self._factors: dict[frozenset[Condition], Any] = {}

    def is_affine(self, condition: Condition, place: Position) -> bool:
        """Return whether the sizes, and the counters of loops without doubt, decide a condition."""
        given = {each.key for each in place.levels if not each.is_uncertain}
        return self._numbers.variables_in(condition) <= given | self._integers.names.keys()

    def runs(self, place: Position) -> Number:
        """Return the count of a place that is known to have one."""
        found = self.count(place)
        assert found is not None
        return found

    def count(self, place: Position) -> Number | None:
        """Return how often a place runs, or None if that cannot be counted."""
        if place not in self._counts:
            try:
                self._counts[place] = self._count(place)
            except (SetError, LimitError, UndecidedError):
                self._numbers.keep_time()
                self._counts[place] = None
        return self._counts[place]

    def _count(self, place: Position) -> Number | None:
        box, rest = place.box()
        levels = [each for each in place.levels if not each.is_uncertain]
        varying = [each for each in levels if each.key not in box]
        plain = [each for each in varying if self._is_in_sizes(each.trips)]
        rest += [part for each in varying if each not in plain for part in each.bounds()]
        tied = self._numbers.variables_in(all_of(rest)) if rest else set()
        count: Number = math.prod([max(b - a + 1, 0) for k, (a, b) in box.items() if k not in tied])
        for level in plain:
            count *= 1 if level.key in tied else self.formula(level.trips, place)
        if not rest or count == 0:
            return count
        rest += [part for each in plain if each.key in tied for part in each.bounds()]
        for key in tied & box.keys():
            low, high = box[key]
            rest += [Constraint(variable(key).shifted(-low), False)]
            rest += [Constraint(variable(key).scaled(-1).shifted(high), False)]
        running = [at_least(each.trips.shifted(-1), ZERO) for each in plain]
        keys = [each.key for each in levels if each.key in tied]
        if tied <= {*keys}:
            return self._product(count, keys, rest)
        found = self._points(keys, rest, running)
        return None if found is None else tidy(count * found)

    def _product(self, count: Number, keys: list[str], rows: list[Condition]) -> Number | None:
        """Multiply by the points of rows without sizes, counting apart those that share no counter.

        The cases of all the tiles in a nest would multiply, and each place within has the same.
        """
        groups: list[tuple[set[str], list[Condition]]] = []
        for row in rows:
            used = self._numbers.variables_in(row)
            linked = [each for each in groups if each[0] & used]
            groups = [each for each in groups if not each[0] & used]
            members = [other for each in linked for other in each[1]]
            groups.append((used.union(*[each[0] for each in linked]), [*members, row]))
        for used, members in groups:
            question = frozenset(members)
            if question not in self._factors:
                self._factors[question] = self._points([k for k in keys if k in used], members, [])
            if self._factors[question] is None:
                return None
            count *= self._factors[question]
        return tidy(count)

    def _is_in_sizes(self, expr: Expr) -> bool:
        return {*Constraint(expr, False).variables()} <= self._integers.names.keys()

    def _points(self, keys: list[str], rows: list[Condition], running: list[Constraint]) -> Any:
        table, names = self._integers.variables, self._integers.names
        condition = all_of(table.with_axioms(rows))
        if not is_linear(condition):
            return None
        used = condition.variables()
        sizes = [key for key in used if key in names]
        condition = exists([key for key in used if key in table.definitions], condition)
        dims = {key: f"c{k}'" for k, key in enumerate(keys)}
        spelled = {key: variable(name) for key, name in (dims | names).items()}
        symbols = tuple([names[key] for key in sizes])
        points = make_set(
            Space(tuple(dims.values()), symbols, BUILT), condition.substitute(spelled)
        )
        known = [c for c in running if {*c.variables()} <= {*sizes} and not c.expr.depth()]
        ranges = [part for part in self._integers.context() if {*part.variables()} <= {*sizes}]
        context = all_of([TRUE, *known, *ranges]).substitute(spelled)
        given = make_set(Space((), symbols, BUILT), context) if symbols else None
        found = points.count(given, timeout=self._numbers.seconds(_COUNTING_SECONDS))
        return found if isinstance(found, int) else found.func(*found.args) if found.args else found

    def formula(self, expr: Expr, place: Position) -> Number:
        """Return an expression in the user's names for the sizes and the loops' variables."""
        if not expr.atoms:
            return expr.constant
        sympy = load_sympy()
        from polyir.affine.sympy_bridge import condition_to_sympy, expr_to_sympy

        def named(formula: Any) -> Any:
            return formula.xreplace({each: meaning(each.name) for each in formula.free_symbols})

        def meaning(key: str) -> Any:
            if key in self._integers.variables.definitions:
                test, first, second = self._integers.variables.definitions[key]
                one, other = named(expr_to_sympy(first)), named(expr_to_sympy(second))
                if test in (at_least(first, second), at_least(second, first)):
                    return (sympy.Max if test == at_least(first, second) else sympy.Min)(one, other)
                return sympy.Piecewise((one, named(condition_to_sympy(test))), (other, True))
            level = next((each for each in place.levels if each.key == key), None)
            if level is None or level.axis is None:
                return sympy.Symbol(self._integers.names.get(key, "data"), integer=True)
            own = sympy.Symbol(level.plan.name, integer=True) - self.formula(
                level.axis.start, place
            )
            return own / (level.axis.step * level.plan.factor)

        return tidy(named(expr_to_sympy(expr)))

    def trips(self, level: Level, inside: Position) -> Amount:
        """Return the trips of one run of a loop."""
        if level.is_uncertain:
            return level.stated
        formula = self.formula(level.trips, inside)
        return Amount(formula, formula)
