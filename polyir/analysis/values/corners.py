"""A fast path for facts: most questions about a loop nest are settled at a corner of its box.

The box is what the constraints on single variables leave. A linear expression is largest at one
of its corners, so a negative value there refutes `expr >= 0`, and a corner that meets the other
constraints too is a witness. Whatever remains goes to the solver.
"""

from __future__ import annotations

from polyir.affine.conditions import Condition, Constraint, conjuncts
from polyir.affine.expr import Expr
from polyir.affine.solve.solver import Point, holds_when_completed


class Corners:
    """The box of some conditions, and the `others` among them, which do not bound one variable."""

    __slots__ = ("_high", "_low", "_others")

    def __init__(self, conditions: list[Condition]) -> None:
        self._low: Point = {}
        self._high: Point = {}
        self._others: list[Condition] = []
        for condition in conditions:
            for part in conjuncts(condition):
                if not (isinstance(part, Constraint) and self._narrow(part)):
                    self._others.append(part)

    def _narrow(self, constraint: Constraint) -> bool:
        """Take in a bound on one variable, unless it is none or would leave the box empty."""
        expr = constraint.expr
        if constraint.is_equality or len(expr.atoms) != 1 or expr.atoms[0].operands:
            return False
        key, factor = expr.atoms[0].key, expr.coefficients[0]
        if factor > 0:
            least = -(expr.constant // factor)
            if least > self._high.get(key, least):
                return False
            self._low[key] = max(least, self._low.get(key, least))
        else:
            most = expr.constant // -factor
            if most < self._low.get(key, most):
                return False
            self._high[key] = min(most, self._high.get(key, most))
        return True

    def _peak(self, expr: Expr) -> Point | None:
        """Return the ends of the variables of `expr` at which it is largest, if it is linear."""
        peak: Point = {}
        for index, atom in enumerate(expr.atoms):
            ends = self._high if expr.coefficients[index] > 0 else self._low
            if atom.key not in ends:
                return None
            peak[atom.key] = ends[atom.key]
        return peak

    def _is_reached(self, peak: Point) -> bool:
        if not self._others:
            return True
        for corner in (self._high | self._low | peak, self._low | self._high | peak):
            if all(holds_when_completed(other, corner) for other in self._others):
                return True
        return False

    def excludes(self, constraint: Constraint, may_witness: bool) -> bool | None:
        """Return whether no point meets `constraint` too, or None if the corners do not tell."""
        peak = self._peak(constraint.expr)
        if peak is None:
            return None
        if constraint.expr.value_at(peak) < 0:
            return True
        return (
            False if may_witness and not constraint.is_equality and self._is_reached(peak) else None
        )

    def maximum(self, expr: Expr) -> int | None:
        """Return the greatest value of `expr`, or None if the corners do not tell."""
        peak = self._peak(expr)
        return expr.value_at(peak) if peak is not None and self._is_reached(peak) else None
