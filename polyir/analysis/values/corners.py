"""A fast path for facts: most questions about a loop nest are settled at a corner of its box.

The box is what the constraints on single variables leave. A linear expression is largest at one
of its corners, so a negative value there refutes `expr >= 0`, and a corner that meets the other
constraints too is a witness. Whatever remains goes to the solver.
"""

from __future__ import annotations

from polyir.affine.conditions import AnyOf, Condition, Constraint, conjuncts
from polyir.affine.expr import Expr
from polyir.affine.solve.solver import Point


class Corners:
    """The box of some conditions, and the `others` among them, which do not bound one variable."""

    __slots__ = ("_high", "_low", "_others")

    def __init__(self, low: Point, high: Point, others: list[Condition]) -> None:
        self._low, self._high, self._others = low, high, others

    def narrowed(self, conditions: list[Condition]) -> Corners:
        """Return the box in which these conditions hold too."""
        box = Corners(self._low.copy(), self._high.copy(), self._others.copy())
        for condition in conditions:
            for part in conjuncts(condition):
                if not (isinstance(part, Constraint) and box._narrow(part)):
                    box._others.append(part)
        return box

    def _narrow(self, constraint: Constraint) -> bool:
        """Take in a bound on one variable, unless it is none or would leave the box empty."""
        expr = constraint.expr
        if len(expr.atoms) != 1 or expr.atoms[0].operands:
            return False
        key, factor = expr.atoms[0].key, expr.coefficients[0]
        end = -(expr.constant // factor) if factor > 0 else expr.constant // -factor
        sets_low, sets_high = (
            factor > 0 or constraint.is_equality,
            factor < 0 or constraint.is_equality,
        )
        if constraint.is_equality and expr.constant % factor:
            return False
        if (sets_low and end > self._high.get(key, end)) or (
            sets_high and end < self._low.get(key, end)
        ):
            return False
        if sets_low:
            self._low[key] = max(end, self._low.get(key, end))
        if sets_high:
            self._high[key] = min(end, self._high.get(key, end))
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
        """Return whether one of two corners that share the ends in `peak` meets all conditions."""
        return not self._others or (
            self._meets_others(self._high | self._low | peak)
            or self._meets_others(self._low | self._high | peak)
        )

    def _meets_others(self, corner: Point) -> bool:
        try:
            for index in range(len(self._others) - 1, -1, -1):
                if not self._others[index].holds_at(corner):
                    return False
        except (KeyError, ZeroDivisionError):  # The box does not bound some variable.
            return False
        return True

    def excludes(self, condition: Condition, may_witness: bool) -> bool | None:
        """Return whether no point meets `condition` too, or None if the corners do not tell."""
        if isinstance(condition, AnyOf):
            answers = [self.excludes(part, may_witness) for part in condition.parts]
            return False if False in answers else None if None in answers else True
        box, peaks = self.narrowed([condition]), dict[str, int]()
        for other in box._others[len(self._others) :]:
            peak = box._peak(other.expr) if isinstance(other, Constraint) else None
            if peak is not None and isinstance(other, Constraint):
                if other.expr.value_at(peak) < 0:
                    return True
                peaks.update(peak)
        return False if may_witness and box._is_reached(peaks) else None

    def maximum(self, expr: Expr) -> int | None:
        """Return the greatest value of `expr`, or None if the corners do not tell."""
        peak = self._peak(expr)
        return expr.value_at(peak) if peak is not None and self._is_reached(peak) else None
