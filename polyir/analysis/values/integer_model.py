"""What the integers of a function are, as affine expressions over a few variables."""

from __future__ import annotations

from typing import Final

from polyir.affine.conditions import (
    FALSE,
    TRUE,
    Condition,
    Constraint,
    all_of,
    any_of,
    at_least,
    less_than,
)
from polyir.affine.expr import ZERO, Expr, constant
from polyir.affine.intervals import Interval
from polyir.analysis.values.arith_adapter import Arithmetic, inputs_of
from polyir.analysis.values.variables import Variables, signed_range, width_of
from polyir.dialects.scf.ops import counted_loops
from polyir.ir.core import EXACTLY, MINIMUM, SIZE_OF, Application, Op, Value
from polyir.ir.types import INTEGER
from polyir.support.errors import LimitError

_MAX_KEY_LENGTH: Final = 2000  # a chain of maps can double an expression at each step
_MAX_DEPTH: Final = 32
_MAX_OUTER_LOOPS: Final = 12  # that are consulted for the interval of a counter


class IntegerModel:
    """Composes maps, constants, arith ops and forwarded arguments. Any other value is a variable.

    What is known of a variable wherever it exists, such as `memref.dim >= 0`, is its axiom.
    A variable may stand for no value of the program, or for one that is out of reach.
    """

    def __init__(self) -> None:
        self._exprs: dict[Value, Expr] = {}
        self._truths: dict[Value, Condition] = {}
        self._opaque: set[Value] = set()
        self._sizes: dict[tuple[Value, str], Expr] = {}
        self._variables = Variables(self._bounds_of)
        self._arithmetic = Arithmetic(self._variables, self._operand, self.truth_of)
        self._loops_consulted = 0
        self.values: dict[str, Value] = self._variables.values  # by the name of their variable

    def forget_expressions(self) -> None:
        """Call after replacing a value: more may be known of its successor."""
        self._exprs.clear()
        self._truths.clear()
        self._opaque.clear()
        self._arithmetic.forget()

    def forget_if_used(self, replaced: Value) -> None:
        if replaced in self._opaque:
            self.forget_expressions()

    def variable(self, value: Value) -> Expr:
        return self._variables.of(value)

    def expr_of(self, value: Value) -> Expr:
        """Its signed value."""
        found = self._exprs.get(value)
        if found is None:
            truth = self._compose(value)
            if truth is not None:
                try:
                    self._exprs[value] = self._variables.chosen(
                        value.name, truth, constant(-1), ZERO
                    )
                except LimitError:
                    self._exprs[value] = self._unknown(value)
            found = self._exprs[value]
        return found

    def unsigned_expr_of(self, value: Value) -> Expr:
        return self._arithmetic.unsigned(value, value.type.width)

    def truth_of(self, value: Value) -> Condition:
        """When an i1 is true."""
        found = self._compose(value)
        if found is not None:
            return found
        expr = self._exprs[value]
        return less_than(expr, ZERO) if expr.atoms else TRUE if expr.constant else FALSE

    def arguments(self, application: Application) -> dict[str, Expr]:
        return application.attribute.bind([self.expr_of(v) for v in application.operands])

    def results(self, application: Application) -> list[Expr]:
        arguments = self.arguments(application)
        return [result.substitute(arguments) for result in application.attribute.results]

    def constraints(self, application: Application) -> list[Constraint]:
        arguments = self.arguments(application)
        return [part.substitute(arguments) for part in application.attribute.constraints]

    def with_axioms(self, conditions: list[Condition]) -> list[Condition]:
        """The conditions, and the axioms of the variables that they involve."""
        return self._variables.with_axioms(conditions)

    def _compose(self, wanted: Value) -> Condition | None:
        """Operands first, with a stack of our own: a chain can be as long as the file."""
        stack, started = [wanted], set[Value]()
        while stack:
            value = stack[-1]
            if not self._knows(value):
                meaning = self.meaning(value)
                inputs = self.inputs(value) if meaning is None else meaning[1].operands
                missing = [v for v in inputs if not self._knows(v)]
                if missing and value not in started:  # or else it is in a graph region's cycle
                    started.add(value)
                    stack += missing
                    continue
                if meaning is not None and not missing:
                    self._exprs[value] = self.define(value, meaning[0], meaning[1])
                elif missing or not inputs or not self._follow(value, inputs):
                    self._exprs[value] = self._unknown(value)
            stack.pop()
        return self._truths.get(wanted)

    def _knows(self, value: Value) -> bool:
        return value in self._exprs or value in self._truths

    def inputs(self, value: Value) -> tuple[Value, ...]:
        """What a value without a `meaning` follows from, if anything."""
        if value.op is not None:
            return inputs_of(value)
        owner = value.parent_op()
        if owner is None or owner.definition.forwarded is None:
            return ()
        return tuple(
            [outer for inner, outer in owner.definition.forwarded(owner) if inner is value]
        )

    def _follow(self, value: Value, inputs: tuple[Value, ...]) -> bool:
        """Record what it is, unless that is not affine or is too large."""
        op = value.op
        try:
            truth = self._arithmetic.condition(op) if op and value.type.width == 1 else None
            if truth is not None:
                if truth.depth() > _MAX_DEPTH or len(truth.key()) > _MAX_KEY_LENGTH:
                    return False
                self._truths[value] = truth
                return True
            expr = self.expr_of(inputs[0]) if op is None else self._arithmetic.number(op)
        except LimitError:
            return False
        if expr is None or _is_too_large(expr):
            return False
        self._exprs[value] = expr
        return True

    def _unknown(self, value: Value) -> Expr:
        self._opaque.add(value)
        width = width_of(value.type) if value.type.kind == INTEGER else 0
        if width == 1:  # so that a witness gives true as 1
            return self._variables.bounded(value, (0, 1)).scaled(-1)
        if width and value.block is None:
            return self._variables.bounded(value, signed_range(width))
        return self.variable(value)

    def _operand(self, value: Value) -> Expr:
        """A block's argument or an index gets its range only here: affine ops do without."""
        found = self.expr_of(value)
        if value in self._opaque and width_of(value.type) > 1:
            if found.atoms[0].key not in self._variables.axioms:
                full = signed_range(value.type.width)
                if self._variables.interval(found) == full:
                    self._variables.bounded(value, full)
        return found

    def _bounds_of(self, value: Value) -> Interval:
        """A counter is named only inside its loop, where it is within the bounds."""
        low, high = signed_range(width_of(value.type))
        loop = value.parent_op() if value.op is None else None
        if loop is None or self._loops_consulted >= _MAX_OUTER_LOOPS:
            return low, high
        self._loops_consulted += 1
        try:
            starts, ends = self._bounds(loop, value)
            least = max([low] + [self._variables.interval(start)[0] for start in starts])
            most = min([high] + [min(self._variables.interval(end)[1], high) - 1 for end in ends])
        except LimitError:
            return low, high
        finally:
            self._loops_consulted -= 1
        return (least, most) if least <= most else (low, high)

    def _bounds(self, loop: Op, counter: Value) -> tuple[list[Expr], list[Expr]]:
        if loop.definition.ranges is not None:
            for each in loop.definition.ranges(loop):
                if each.counter is counter:
                    return self.results(each.lower), self.results(each.upper)
        for own, lower, upper, step in counted_loops(loop):
            if own is counter and self._variables.interval(self.expr_of(step))[1] > 0:
                start, end = self.expr_of(lower), self.expr_of(upper)
                if "unsignedCmp" not in loop.attributes:
                    return [start], [end]
                if self._variables.interval(end)[0] >= 0:
                    return [ZERO], [end]
        return [], []

    def meaning(self, value: Value) -> tuple[int, Application] | None:
        op = value.op
        if op is None or op.definition.integer is None:
            return None
        return op.definition.integer(op)

    def define(self, value: Value, how: int, application: Application) -> Expr:
        try:
            results = self.results(application)
        except LimitError:
            return self.variable(value)
        for result in results:
            if _is_too_large(result):
                return self.variable(value)
        if how == SIZE_OF:
            assert value.op is not None
            return self._size(value.op, results[0])
        if how == EXACTLY or len(results) == 1:
            return results[0]
        sign = 1 if how == MINIMUM else -1
        found = self.variable(value)
        gaps = [result.minus(found).scaled(sign) for result in results]
        bounded: list[Condition] = [Constraint(gap, False) for gap in gaps]
        reached = any_of([Constraint(gap.scaled(-1), False) for gap in gaps])
        self._variables.axioms[found.atoms[0].key] = all_of([*bounded, reached])
        return found

    def _size(self, op: Op, axis: Expr) -> Expr:
        memref = op.operands[0]
        shape = memref.type.shape or ()
        if not axis.atoms and 0 <= axis.constant < len(shape) and shape[axis.constant] >= 0:
            return constant(shape[axis.constant])
        found = self._sizes.get((memref, axis.key()))
        if found is None:
            found = self._sizes[memref, axis.key()] = self.variable(op.results[0])
            self._variables.axioms[found.atoms[0].key] = at_least(found, ZERO)
        return found


def _is_too_large(expr: Expr) -> bool:
    return len(expr.key()) > _MAX_KEY_LENGTH or expr.depth() > _MAX_DEPTH
