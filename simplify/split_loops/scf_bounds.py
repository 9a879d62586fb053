"""Drafts the bounds of the parts of an `scf.for` in arith ops, and proves them right.

That arithmetic wraps. So nothing is taken from how a bound was built: the solver is asked what the
drafted ops compute.
"""

from __future__ import annotations

from polyir.affine.conditions import Condition, Constraint, all_of, any_of, at_least, less_than
from polyir.affine.expr import CEILDIV, FLOORDIV, MOD, Expr, constant, from_atom
from polyir.analysis.values.facts import iterations
from polyir.analysis.values.loop_view import Loop
from polyir.analysis.values.variables import signed_range
from polyir.dialects.arith import build as arith
from polyir.ir.attributes import integer_attribute
from polyir.ir.core import Value
from polyir.ir.types import INDEX_KIND
from polyir.support.errors import LimitError
from polyir.transform.hoisting import Draft


class ScfBounds:
    """Serves one loop. `operands` has a value for each variable that a bound may use."""

    def __init__(self, loop: Loop, operands: dict[str, Value], draft: Draft) -> None:
        self._loop, self._operands, self._builder = loop, operands, draft.builder
        self._model, self._type = loop.outside.model, loop.value.type
        self._start, self._end = loop.op.operands[:2]

    def cut(self, point: Expr) -> tuple[Value, Value] | None:
        """Return the end of the iterations before `point`, and the start of the others."""
        loop = self._loop
        for is_careful in (False, True):
            try:
                value = self._near(point) if is_careful else self._spelled(point)
                end = self._extremum("minsi", value, self._end)
                start = self._extremum("maxsi", value, self._start)
            except LimitError:
                continue
            lower, upper = self._model.expr_of(start), self._model.expr_of(end)
            before = less_than(loop.variable, point)
            if self._runs_just(loop.lower[0], upper, loop.step, before):
                if self._runs_just(lower, loop.upper[0], loop.step, before.negated()):
                    return end, start
        return None

    def restep(self, start: Expr, period: int) -> tuple[Value, Value] | None:
        """Return a start and a step with which the loop has only every so many iterations."""
        loop = self._loop
        try:
            first, step = self._spelled(start), self._spelled(constant(period))
        except LimitError:
            return None
        wanted = iterations(loop.variable, [start], loop.upper, period)
        is_right = self._runs_just(self._model.expr_of(first), loop.upper[0], period, wanted)
        return (first, step) if is_right and self._may_step(start, period) else None

    def may_unroll(self, period: int) -> bool:
        """Return whether the loop runs for whole periods, and can take one as its step."""
        loop = self._loop
        firsts = loop.with_bounds(loop.lower, loop.upper, period).inside
        is_whole = firsts.implies(
            less_than(loop.variable.shifted(period - loop.step), loop.upper[0])
        )
        has_arith = self._builder.version.has_arith()
        return is_whole and has_arith and self._may_step(loop.lower[0], period)

    def _may_step(self, start: Expr, period: int) -> bool:
        """The induction variable must not overflow in its last step."""
        loop, most = self._loop, constant(signed_range(self._type.width)[1])
        inside = loop.with_bounds([start], loop.upper, period).inside
        inside = inside.assuming(at_least(most, loop.upper[0]))
        return period <= most.constant and inside.implies(
            at_least(most, loop.variable.shifted(period))
        )

    def _runs_just(self, start: Expr, end: Expr, step: int, wanted: Condition) -> bool:
        """Return whether a loop with these bounds has just the iterations that meet `wanted`."""
        loop, (least, most) = self._loop, signed_range(self._type.width)
        new = iterations(loop.variable, [start], [end], step)
        old = all_of([loop.condition(), wanted])
        typed = [at_least(loop.lower[0], constant(least)), at_least(constant(most), loop.upper[0])]
        facts = loop.outside.assuming(all_of([*typed]))
        return facts.excludes(any_of([all_of([new, old.negated()]), all_of([old, new.negated()])]))

    def _near(self, point: Expr) -> Value:
        """Spell `x + c` so that it is right wherever it lies in the loop, even if `x` is huge."""
        offset = point.constant
        name, limit = ("minsi", self._loop.upper) if offset > 0 else ("maxsi", self._loop.lower)
        rest = self._spelled(point.shifted(-offset))
        bounded = self._binary(name, rest, self._spelled(limit[0].shifted(-offset)))
        return self._binary("addi", bounded, self._spelled(constant(offset)))

    def _extremum(self, name: str, value: Value, bound: Value) -> Value:
        gap = self._model.expr_of(bound).minus(self._model.expr_of(value))
        is_inside = Constraint(gap if name == "minsi" else gap.scaled(-1), False)
        return value if self._loop.outside.implies(is_inside) else self._binary(name, value, bound)

    def _binary(self, name: str, left: Value, right: Value) -> Value:
        if not self._builder.version.has_arith():
            raise LimitError("this file's MLIR lacks the ops")
        return arith.binary(self._builder, name, left, right, "%cut")

    def _spelled(self, expr: Expr) -> Value:
        for bound in self._loop.op.operands[:3]:
            if self._model.expr_of(bound) == expr:
                return bound
        total: Value | None = None
        for atom, factor in zip(expr.atoms, expr.coefficients, strict=True):
            term = self._atom(from_atom(atom))
            if abs(factor) != 1 or (factor < 0 and total is None):
                term, factor = self._binary("muli", term, self._number(factor)), 1
            total = (
                term
                if total is None
                else self._binary("addi" if factor > 0 else "subi", total, term)
            )
        if total is None:
            return self._number(expr.constant)
        return self._binary("addi", total, self._number(expr.constant)) if expr.constant else total

    def _number(self, value: int) -> Value:
        least, most = signed_range(self._type.width)
        if not least <= value <= most:
            raise LimitError("a number does not fit the type of the induction variable")
        return arith.constant(
            self._builder, integer_attribute(value, self._type), f"%c{value}".replace("-", "m")
        )

    def _atom(self, expr: Expr) -> Value:
        atom = expr.atoms[0]
        if atom.operands:
            if not atom.divisor:
                raise LimitError("it is not affine")
            dividend, divisor = self._spelled(atom.operands[0]), self._number(atom.divisor)
            is_natural = self._loop.outside.implies(Constraint(atom.operands[0], False))
            if is_natural and atom.kind != CEILDIV:
                return self._binary(
                    "divsi" if atom.kind == FLOORDIV else "remsi", dividend, divisor
                )
            name = "ceildivsi" if atom.kind == CEILDIV else "floordivsi"
            quotient = self._binary(name, dividend, divisor)
            if atom.kind != MOD:
                return quotient
            return self._binary("subi", dividend, self._binary("muli", quotient, divisor))
        value = self._operands.get(atom.key)
        if value is None or (
            value.type != self._type and not (value.type.kind | self._type.kind) & INDEX_KIND
        ):
            raise LimitError("no value of the right type stands for it")
        if value.type == self._type:
            return value
        return arith.index_cast(self._builder, value, self._type, "%cut")
