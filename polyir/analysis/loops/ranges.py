"""What some facts say of each variable alone: its ends. No solver is asked.

Under `0 <= i < 8, 0 <= j < i`, `j` runs from 0 to 6. Ranges may hold more than the facts allow,
so they prove things but a witness must be tried.
"""

from __future__ import annotations

from typing import Final

from polyir.affine.conditions import Condition, Constraint, at_least
from polyir.affine.expr import FLOORDIV, Atom, Expr, constant, from_atom, is_semi_affine, variable
from polyir.affine.intervals import Interval, interval_of, interval_of_atom
from polyir.analysis.values.corners import Corners
from polyir.analysis.values.variables import signed_range

_ANY: Final = signed_range(0)
_MAX_POINTS: Final = 256
_MAX_TRIMS: Final = 4  # So many values are tried at each end of a variable, for one condition.


class VariableRanges:
    """The box of some conditions, narrowed by those that it does not hold whole."""

    def __init__(self, box: Corners) -> None:
        self._box = Corners(box) if box.others else box
        for condition in box.others:
            if not self._box.is_empty:
                self._narrow(condition)
        self.is_empty = self._box.is_empty

    def ends(self, key: str) -> Interval:
        """Return the ends of a variable."""
        return self._box.ends(key, _ANY)

    def of_atom(self, atom: Atom) -> Interval:
        """Return an interval that holds a variable, a division or a product."""
        return interval_of_atom(atom, self.ends, _ANY) if atom.operands else self.ends(atom.key)

    def of(self, expr: Expr) -> Interval:
        """Return an interval that holds `expr`."""
        return interval_of(expr, self.ends, _ANY)

    def proves(self, expr: Expr) -> bool:
        """Return whether `expr >= 0` follows."""
        return self._box.implies(Constraint(expr, False), False) is True

    def _narrow(self, condition: Condition) -> None:
        if isinstance(condition, Constraint):
            self._require(condition.expr)
            if condition.is_equality:
                self._require(condition.expr.scaled(-1))
            if not condition.expr.depth():
                return
        atoms = [atom for atom in condition.all_atoms().values() if not atom.divisor]
        if len(atoms) == 1 and not atoms[0].operands and not self._box.is_empty:
            self._trim(atoms[0].key, condition)

    def _require(self, expr: Expr) -> None:
        """Take in `expr >= 0`: each term must make up for the others at their largest."""
        for index, atom in enumerate(expr.atoms):
            factor, (low, high) = expr.coefficients[index], self.of_atom(atom)
            rest = self.of(expr)[1] - factor * (high if factor > 0 else low)
            if not is_modest(rest):
                continue
            if not atom.operands:
                self._box.add(Constraint(from_atom(atom).times_plus(factor, rest), False))
            elif atom.kind == FLOORDIV and atom.divisor and not atom.operands[0].depth():
                side, whole = 1 if factor > 0 else -1, rest // abs(factor) * atom.divisor
                bound = atom.operands[0].times_plus(side, whole + (factor < 0) * (atom.divisor - 1))
                self._box.add(Constraint(bound, False))
                self._require(bound)

    def _trim(self, key: str, condition: Condition) -> None:
        """Drop the values at the ends of a variable that fail a condition on it alone."""
        for side in (0, 1):
            for _ in range(_MAX_TRIMS):
                end = self.ends(key)[side]
                if not is_modest(end) or condition.holds_at({key: end}):
                    break
                sign = -1 if side else 1
                self._box.add(at_least(variable(key).scaled(sign), constant(sign * end + 1)))


def few_points(condition: Condition) -> list[dict[str, int]] | None:
    """Return the points of an affine condition, or None unless its ranges hold only a few."""
    if any(map(is_semi_affine, condition.all_atoms().values())):
        return None
    ranges, points = VariableRanges(Corners().narrowed(condition)), [dict[str, int]()]
    if ranges.is_empty:
        return []
    for key in condition.variables():
        low, high = ranges.ends(key)
        if len(points) * (high - low + 1) > _MAX_POINTS:
            return None
        points = [point | {key: value} for point in points for value in range(low, high + 1)]
    return [point for point in points if condition.holds_at(point)]


def is_modest(end: int) -> bool:
    """Return whether the end of an interval comes from the facts, and not from a lack of them."""
    return -(1 << 61) < end < 1 << 61
