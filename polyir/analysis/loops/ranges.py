"""What some facts say of each variable alone: its ends and its stride. No solver is asked.

Under `0 <= p < 96, p mod 4 = 0, (p + 1) floordiv 8 >= 1`, `p` runs from 8 to 92 in steps of 4.
Ranges may hold more than the facts allow, so they prove things but a witness must be tried.
"""

from __future__ import annotations

from typing import Final

from polyir.affine.conditions import AllOf, Condition, Constraint
from polyir.affine.expr import FLOORDIV, MOD, Atom, Expr, is_semi_affine
from polyir.affine.intervals import Interval, interval_of, interval_of_atom
from polyir.analysis.values.facts import Facts
from polyir.analysis.values.variables import MAX_WIDTH

_ANY: Final = (-(1 << 2 * MAX_WIDTH), 1 << 2 * MAX_WIDTH)
_MAX_POINTS: Final = 256
_MAX_TRIMS: Final = 4  # So many values are tried at each end of a variable, for one condition.


class VariableRanges:
    """The ends of variables, and the least values of some sums. Both ends lie on the stride."""

    def __init__(self, outer: VariableRanges | None, condition: Condition | None) -> None:
        self.is_empty: bool = outer is not None and outer.is_empty
        self._ends: dict[str, Interval] = {} if outer is None else outer._ends.copy()
        self._strides: dict[str, int] = {} if outer is None else outer._strides.copy()
        self._floors: dict[str, int] = {} if outer is None else outer._floors.copy()
        self._inner: dict[int, VariableRanges] = {}
        self._condition = condition  # Its id is our key in `outer`, so it must stay alive.
        if condition is not None and not self.is_empty:
            self._narrow(condition)

    def under(self, facts: Facts) -> VariableRanges:
        """Return the ranges where the facts hold too. Facts that start alike share the work."""
        found = self
        for condition in facts.conditions:
            inner = found._inner.get(id(condition))
            if inner is None:
                inner = found._inner[id(condition)] = VariableRanges(found, condition)
            found = inner
        return found

    def ends(self, key: str) -> Interval:
        """Return the ends of a variable."""
        return self._ends.get(key, _ANY)

    def of_atom(self, atom: Atom) -> Interval:
        """Return an interval that holds a variable, a division or a product."""
        return interval_of_atom(atom, self.ends, _ANY) if atom.operands else self.ends(atom.key)

    def of(self, expr: Expr) -> Interval:
        """Return an interval that holds `expr`."""
        return interval_of(expr, self.ends, _ANY)

    def proves(self, expr: Expr) -> bool:
        """Return whether `expr >= 0` follows."""
        if self.is_empty or self.of(expr)[0] >= 0:
            return True
        floor = self._floors.get(terms_key(expr))
        return floor is not None and floor + expr.constant >= 0

    def _narrow(self, condition: Condition) -> None:
        if isinstance(condition, AllOf):
            for part in condition.parts:
                self._narrow(part)
            return
        if isinstance(condition, Constraint):
            if condition.is_equality and self._take_stride(condition.expr):
                return
            self._require(condition.expr)
            if condition.is_equality:
                self._require(condition.expr.scaled(-1))
            if not condition.expr.depth():
                return
        keys = condition.variables()
        if len(keys) == 1 and not self.is_empty:
            self._trim(keys[0], condition)

    def _require(self, expr: Expr) -> None:
        """Take in `expr >= 0`: each term must make up for the others at their largest."""
        if len(expr.atoms) == 1 and not expr.atoms[0].operands:
            self._require_term(expr.atoms[0], expr.coefficients[0], expr.constant)
            return
        key, most = terms_key(expr), self.of(expr)[1]
        self._floors[key] = max(-expr.constant, self._floors.get(key, -expr.constant))
        if most < 0:
            self.is_empty = True
        for index, atom in enumerate(expr.atoms):
            factor = expr.coefficients[index]
            if index and expr.depth():
                most = self.of(expr)[1]  # A term's variables may also occur in a later one.
            low, high = self.of_atom(atom)
            self._require_term(atom, factor, most - factor * (high if factor > 0 else low))

    def _require_term(self, atom: Atom, factor: int, rest: int) -> None:
        """Take in `factor * atom + rest >= 0`."""
        end = -(rest // factor) if factor > 0 else rest // -factor
        if not atom.operands:
            low, high = self.ends(atom.key)
            stride = self._strides.get(atom.key, 1)
            if factor > 0 and end > low:
                self._set(atom.key, end + (low - end) % stride, high)
            elif factor < 0 and end < high:
                self._set(atom.key, low, end - (end - high) % stride)
        elif atom.kind == FLOORDIV and atom.divisor and not atom.operands[0].depth():
            dividend = atom.operands[0]
            if factor > 0:
                self._require(dividend.shifted(-end * atom.divisor))
            else:
                self._require(dividend.scaled(-1).shifted((end + 1) * atom.divisor - 1))

    def _set(self, key: str, low: int, high: int) -> None:
        self._ends[key] = low, high
        if low > high:
            self.is_empty = True

    def _take_stride(self, expr: Expr) -> bool:
        """Take in `expr == 0`, and return True, if it gives a variable its first stride."""
        if len(expr.atoms) != 1 or expr.coefficients[0] != 1:
            return False
        stride, remainder = expr.atoms[0].divisor, -expr.constant
        if expr.atoms[0].kind != MOD or not 0 <= remainder < stride:
            return False
        dividend = expr.atoms[0].operands[0]
        if len(dividend.atoms) != 1 or dividend.coefficients[0] != 1 or dividend.depth():
            return False
        key, sample = dividend.atoms[0].key, remainder - dividend.constant
        if key in self._strides:
            return False
        low, high = self.ends(key)
        self._strides[key] = stride
        self._set(key, low + (sample - low) % stride, high - (high - sample) % stride)
        return True

    def _trim(self, key: str, condition: Condition) -> None:
        """Drop the values at the ends of a variable that fail a condition on it alone."""
        low, high = self.ends(key)
        stride = self._strides.get(key, 1)
        try:
            for _ in range(_MAX_TRIMS):
                if condition.holds_at({key: low}):
                    break
                low += stride
            for _ in range(_MAX_TRIMS):
                if condition.holds_at({key: high}):
                    break
                high -= stride
        except ZeroDivisionError:
            return
        self._set(key, low, high)


def few_points(condition: Condition) -> list[dict[str, int]] | None:
    """Return the points of an affine condition, or None unless its ranges hold only a few."""
    if any(map(is_semi_affine, condition.all_atoms().values())):
        return None
    ranges, points = VariableRanges(None, condition), [dict[str, int]()]
    if ranges.is_empty:
        return []
    for key in condition.variables():
        low, high = ranges.ends(key)
        if len(points) * (high - low + 1) > _MAX_POINTS:
            return None
        points = [point | {key: value} for point in points for value in range(low, high + 1)]
    return [point for point in points if condition.holds_at(point)]


def terms_key(expr: Expr) -> str:
    """Return a string that expressions share if they differ only in their constants."""
    return expr.key().partition(" ")[2]


def is_modest(end: int) -> bool:
    """Return whether the end of an interval comes from the facts, and not from a lack of them."""
    return -(1 << 61) < end < 1 << 61
