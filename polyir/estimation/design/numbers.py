"""The integers of a design, as expressions in its sizes, its loops' counters and its data."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Final, NamedTuple

from polyir.affine.conditions import Condition, Constraint, all_of
from polyir.affine.expr import CEILDIV, ZERO, Expr, constant, floor_divide
from polyir.affine.intervals import Interval
from polyir.analysis.memory.aliasing import view_of
from polyir.analysis.values.loop_view import user_name
from polyir.analysis.values.variables import signed_range, width_of
from polyir.estimation.design.adapter import array_nest
from polyir.ir.core import Application, MapResult, Op, Value
from polyir.ir.traits import ALLOCATION, SELECT, WHILE_LOOP
from polyir.polyhedral.integers import LONGEST, Integers, known
from polyir.polyhedral.terms import Choice, Term
from polyir.support.errors import LimitError
from polyir.support.runtime import check_deadline, seconds_until

_LEAST_SECONDS: Final = 1e-3
_ANY_SIZE: Final = (0, (1 << 63) - 1)


class LoopAxis(NamedTuple):
    """One loop: `variable` is `start` and then a `step` more, `trips` times if that is positive."""

    variable: Value | None
    start: Expr
    step: int
    trips: Expr


class Numbers:
    """The present term of each value. The variables in `data` stand for what is not affine.

    All work on the design ends at `deadline`, on the monotonic clock.
    """

    def __init__(self, top: Op, deadline: float = math.inf) -> None:
        self.deadline = deadline
        self.integers = Integers()
        self.terms: dict[Value, Term] = {}
        self.data: set[str] = set()
        self._sizes: dict[Value, list[Expr]] = {}
        self._stand_ins: dict[Term, Expr] = {}
        for value in top.entry().arguments:
            name, symbol = user_name(value.name).replace("%", "arg"), self.integers.symbol
            if width_of(value.type) > 1:
                self.assign(value, symbol(value.name, name, signed_range(value.type.width)))
            self._sizes[value] = [
                constant(n) if n >= 0 else symbol(f"{name} {k}", f"{name}_size{k}", _ANY_SIZE)
                for k, n in enumerate(value.type.shape or ())
            ]

    def keep_time(self) -> None:
        """Raise UndecidedError if there is a deadline, and it has passed."""
        if self.deadline < math.inf:
            check_deadline(self.deadline)

    def seconds(self, most: float) -> float:
        """Return the time for a question that may take `most` seconds, after `keep_time`."""
        self.keep_time()
        return max(min(most, seconds_until(self.deadline)), _LEAST_SECONDS)

    def term(self, value: Value) -> Term:
        """Return the term of a value, which is data unless something else is known."""
        if value not in self.terms:
            self.terms[value] = Term(value.type, value.op)
        return self.terms[value]

    def assign(self, value: Value, number: Expr) -> None:
        """Make a value this number."""
        self.terms[value] = known(number, value.type, value.op)

    def bind(self, targets: Sequence[Value], sources: Sequence[Value]) -> None:
        """Make each target another name for its source."""
        found = [(self.term(each), self._sizes.get(each)) for each in sources]
        for target, (term, sizes) in zip(targets, found, strict=False):
            self.forget([target])
            self.terms[target] = term
            if sizes is not None:
                self._sizes[target] = sizes

    def forget(self, values: Sequence[Value]) -> None:
        """Make values new data."""
        for value in values:
            self.terms.pop(value, None)
            self._sizes.pop(value, None)

    def new_data(self, interval: Interval = _ANY_SIZE) -> Expr:
        """Return a variable for a number that is known only when the design runs."""
        found = self.integers.new_variable("%data", interval)
        self.data.add(found.atoms[0].key)
        return found

    def number(self, value: Value) -> Expr:
        """Return the expression for an integer."""
        term = self.term(value)
        if term.number is not None:
            return term.number
        if term.truth is not None:
            return self.integers.number(term)
        if term not in self._stand_ins:
            self._stand_ins[term] = self.new_data(signed_range(width_of(value.type) or 64))
        return self._stand_ins[term]

    def results(self, application: Application, dims: Sequence[Expr] = ()) -> list[Expr]:
        """Return the results of a map, or the left sides of a set. `dims` precede its operands."""
        values = application.attribute.bind([*dims, *map(self.number, application.operands)])
        return [each.substitute(values) for each in application.attribute.expressions()]

    def variables_in(self, condition: Condition) -> set[str]:
        """Return the sizes, the counters and the data on which a condition depends."""
        table = self.integers.variables
        return {*all_of(table.with_axioms([condition])).variables()} - table.definitions.keys()

    def sizes(self, memref: Value) -> list[Expr]:
        """Return the sizes of an array."""
        if memref not in self._sizes:
            shape = memref.type.shape or ()
            self._sizes[memref] = [constant(n) if n >= 0 else self.new_data() for n in shape]
        return self._sizes[memref]

    def condition(self, guard: Op) -> Condition | None:
        """Return when a guard takes its first branch, or None if data decides that."""
        tested = guard.condition()
        if tested is None:
            term = self.term(guard.operands[0])
            return self.integers.truth(term) if term.is_affine() else None
        if not all(self.term(each).is_affine() for each in tested.operands):
            return None
        sides = zip(self.results(tested), tested.attribute.constraints, strict=True)
        return self.integers.decided(all_of([Constraint(n, c.is_equality) for n, c in sides]))

    def evaluate(self, op: Op) -> bool:
        """Follow an op without regions. Returns whether its results are affine."""
        self.forget(op.results)
        if not op.results:
            return False
        try:
            if op.results[0].type.shape is not None:
                self._measure(op)
                return False
            return bool(width_of(op.results[0].type)) and self._follow(op)
        except LimitError:
            return False

    def _measure(self, op: Op) -> None:
        made, view = op.results[0], view_of(op.results[0])
        shape = made.type.shape or ()
        if min(shape, default=0) >= 0:
            return
        if op.has(ALLOCATION):
            given = iter(op.operands)
            self._sizes[made] = [constant(n) if n >= 0 else self.number(next(given)) for n in shape]
        elif view is not None and view.source is not None and view.source.type.shape is not None:
            geometry = None if view.geometry is None else view.geometry(op)
            if view.is_cast:
                self._sizes[made] = self.sizes(view.source)
            elif geometry is not None and geometry.sizes is not None:
                self._sizes[made] = self.results(geometry.sizes, self.sizes(view.source))

    def _follow(self, op: Op) -> bool:
        meaning, result = op.integer(), op.results[0]
        if meaning is not None and meaning[0] is MapResult.AXIS:
            (axis,), sizes = self.results(meaning[1]), self.sizes(op.operands[0])
            if axis.atoms or not 0 <= axis.constant < len(sizes):
                return False
            self.assign(result, sizes[axis.constant])
            return True
        operands = [self.term(each) for each in op.operands]
        if not all(each.is_affine() for each in operands):
            return False
        if meaning is not None:
            sign = 1 if meaning[0] is MapResult.MAXIMUM else -1
            self._assign_if_short(result, self.integers.extreme(self.results(meaning[1]), sign))
        elif op.definition.index_maps is not None:
            for value, application in zip(op.results, op.definition.index_maps(op), strict=True):
                self._assign_if_short(value, self.results(application)[0])
        elif op.has(SELECT) and (test := self.condition(op)) is not None:
            self.terms[result] = choice = Choice(test, operands[-2], operands[-1], op)
            self.integers.choose(choice, operands[0].poison)
        else:
            self.integers.follow(self.term(result), op, operands)
        return self.term(result).is_affine()

    def _assign_if_short(self, value: Value, number: Expr) -> None:
        """A map that uses its operand twice doubles the length, so a chain would explode."""
        if len(number.key()) <= LONGEST:
            self.assign(value, number)

    def axes(self, op: Op) -> list[LoopAxis]:
        """Return the loops that an op stands for, from the outermost."""
        roles = op.loop()
        if roles is not None:
            return [self._axis(op, k) for k in range(len(roles.variables))]
        if op.has(WHILE_LOOP):
            return [LoopAxis(None, ZERO, 1, self.new_data())]
        nest = array_nest(op)
        sizes = (
            [self.sizes(v)[k] for v, k in nest.extents()] if nest else self.sizes(op.operands[0])
        )
        return [LoopAxis(None, ZERO, 1, size) for size in sizes]

    def _axis(self, op: Op, axis: int) -> LoopAxis:
        roles, extreme = op.loop(), self.integers.extreme
        assert roles is not None
        given = roles.steps[axis]
        step = constant(given) if isinstance(given, int) else self.number(given)
        start, ends = extreme(self.results(roles.lower[axis]), 1), self.results(roles.upper[axis])
        if step.atoms or step.constant <= 0:
            return LoopAxis(roles.variables[axis], start, 1, self.new_data())
        length = extreme([end.minus(start) for end in ends], -1)
        trips = floor_divide(CEILDIV, length, step.constant)
        low, high = self.integers.variables.interval(trips)
        trips = constant(max(high, 0)) if low == high or high <= 0 else trips
        return LoopAxis(roles.variables[axis], start, step.constant, trips)

    def new_counter(self, trips: Expr) -> Expr:
        """Return a variable that counts from 0 to below `trips`."""
        most = self.integers.variables.interval(trips)[1]
        return self.integers.new_variable("%counter", (0, max(most - 1, 0)))
