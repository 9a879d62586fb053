"""A fast path for facts: most questions about a loop nest are settled at a corner of its box.

The box is what the constraints on single variables leave: for each, evenly spaced values between
two ends. A linear expression is largest at one of its corners, so a negative value there refutes
`expr >= 0`, and a corner that meets the other constraints too is a witness. Whatever remains goes
to the solver.
"""

from __future__ import annotations

from math import gcd
from typing import Final

from polyir.affine.conditions import AllOf, AnyOf, Condition, Constraint
from polyir.affine.expr import CEILDIV, FLOORDIV, MOD, Atom, Expr
from polyir.affine.intervals import Interval
from polyir.affine.solve.solver import Point, complete_point

NOWHERE: Final[Point] = {}  # This very object stands for a proof that there is no point.
_MAX_STEPS: Final = 128  # A walk inwards from a corner gives up after so many values.


class _Progression:
    """The values of one variable: those that are `residue` modulo `stride`, between its ends."""

    __slots__ = ("has_high", "has_low", "high", "low", "residue", "stride")

    def __init__(self, like: _Progression | None) -> None:
        self.has_low: bool = like is not None and like.has_low
        self.has_high: bool = like is not None and like.has_high
        self.low: int = 0 if like is None else like.low
        self.high: int = 0 if like is None else like.high
        self.stride: int = 1 if like is None else like.stride
        self.residue: int = 0 if like is None else like.residue

    def end(self, sign: int) -> int:
        """Return the highest value for a positive sign, or else the lowest; any, for no end."""
        if self.has_high and (sign > 0 or not self.has_low):
            return self.high
        return self.low if self.has_low else self.residue


class Corners:
    """The box of some conditions, and the `others` among them, which do not bound one variable."""

    __slots__ = ("_spans", "is_empty", "others")

    def __init__(self, wider: Corners | None = None) -> None:
        self._spans: dict[str, _Progression] = {} if wider is None else wider._spans.copy()
        self.others: list[Condition] = [] if wider is None else wider.others.copy()
        self.is_empty: bool = wider is not None and wider.is_empty

    def narrowed(self, condition: Condition) -> Corners:
        """Return the box in which `condition` holds too."""
        box = Corners(self)
        box.add(condition)
        return box

    def add(self, condition: Condition) -> None:
        """Narrow a box that nobody has asked yet."""
        if isinstance(condition, AllOf):
            for part in condition.parts:
                self.add(part)
        elif not (isinstance(condition, Constraint) and self._absorb(condition)):
            self.others.append(condition)

    def ends(self, key: str, widest: Interval) -> Interval:
        """Return the ends of a variable, with those of `widest` where it has none."""
        span = self._spans.get(key)
        if span is None:
            return widest
        return span.low if span.has_low else widest[0], span.high if span.has_high else widest[1]

    def _absorb(self, constraint: Constraint) -> bool:
        """Take in a constraint on one variable, and return whether the box now says all of it."""
        expr = constraint.expr
        if not expr.atoms:
            if expr.constant < 0 or (constraint.is_equality and expr.constant):
                self.is_empty = True
            return True
        if not constraint.is_equality:
            return self._bound(expr, 1, 0)
        if len(expr.atoms) == 1 and expr.atoms[0].kind == MOD:
            return self._space(expr.atoms[0], expr.coefficients[0], expr.constant)
        return self._bound(expr, 1, 0) and self._bound(expr, -1, 0)

    def _bound(self, expr: Expr, sign: int, least: int) -> bool:
        """Take in `sign * expr >= least`, if that bounds one variable."""
        if len(expr.atoms) != 1:
            return False
        atom, factor = expr.atoms[0], sign * expr.coefficients[0]
        side = 1 if factor > 0 else -1
        least = -((sign * expr.constant - least) // (side * factor))  # It bounds `side * atom`.
        if atom.operands:
            if not atom.divisor or atom.kind == MOD:
                return False
            rounds_inwards = (atom.kind == FLOORDIV) == (side > 0)
            slack = 0 if rounds_inwards else atom.divisor - 1
            return self._bound(atom.operands[0], side, least * atom.divisor - slack)
        span = _Progression(self._spans.get(atom.key))
        if side > 0 and not (span.has_low and span.low >= least):
            span.has_low, span.low = True, least
        elif side < 0 and not (span.has_high and span.high <= -least):
            span.has_high, span.high = True, -least
        self._keep(atom.key, span)
        return True

    def _space(self, atom: Atom, factor: int, shift: int) -> bool:
        """Take in `factor * atom + shift == 0`, if `atom` is a remainder of one variable."""
        dividend, stride, remainder = atom.operands[0], atom.divisor, -shift * factor
        if abs(factor) != 1 or not 0 <= remainder < stride or len(dividend.atoms) != 1:
            return False
        sign, key = dividend.coefficients[0], dividend.atoms[0].key
        if abs(sign) != 1 or dividend.atoms[0].operands:
            return False
        span, residue = (
            _Progression(self._spans.get(key)),
            sign * (remainder - dividend.constant) % stride,
        )
        if (residue - span.residue) % gcd(stride, span.stride):
            self.is_empty = True
        elif stride % span.stride == 0:
            span.stride, span.residue = stride, residue
            self._keep(key, span)
        elif span.stride % stride:
            return False
        return True

    def _keep(self, key: str, span: _Progression) -> None:
        if span.stride > 1:
            span.low += (span.residue - span.low) % span.stride
            span.high -= (span.high - span.residue) % span.stride
        if span.has_low and span.has_high and span.low > span.high:
            self.is_empty = True
        self._spans[key] = span

    def _most(self, expr: Expr, sign: int) -> tuple[bool, int]:
        """Return whether `sign * expr` has an upper bound, and that bound: exact, if linear."""
        total = sign * expr.constant
        for index, atom in enumerate(expr.atoms):
            factor = sign * expr.coefficients[index]
            is_bounded, end = self._end_of(atom, 1 if factor > 0 else -1)
            if not is_bounded:
                return False, 0
            total += factor * end
        return True, total

    def _end_of(self, atom: Atom, side: int) -> tuple[bool, int]:
        """Return whether an atom is bounded above (`side` 1) or below (-1), and by what."""
        if not atom.operands:
            span = self._spans.get(atom.key)
            if span is None:
                return False, 0
            return (span.has_high, span.high) if side > 0 else (span.has_low, span.low)
        divisor, dividend = atom.divisor, atom.operands[0]
        if not divisor:
            return False, 0
        if atom.kind != MOD:
            is_bounded, most = self._most(dividend, side)
            extra = divisor - 1 if atom.kind == CEILDIV else 0
            return is_bounded, (side * most + extra) // divisor
        if atom.depth <= 2:  # Asking for both ends doubles the work at each level.
            has_high, high = self._most(dividend, 1)
            has_low, negated_low = self._most(dividend, -1)
            if has_high and has_low and high // divisor == -negated_low // divisor:
                return True, (high if side > 0 else -negated_low) % divisor
        stride, residue = self._spacing(dividend)
        stride = gcd(stride, divisor)
        return True, residue % stride + (divisor - stride if side > 0 else 0)

    def _spacing(self, expr: Expr) -> tuple[int, int]:
        """Return a stride and a residue that all values of `expr` share. A stride of 0 fixes it."""
        common, total = 0, expr.constant
        for index, atom in enumerate(expr.atoms):
            stride, residue, span = 1, 0, self._spans.get(atom.key)
            if span is not None:
                is_fixed = span.has_low and span.has_high and span.low == span.high
                stride, residue = (0, span.low) if is_fixed else (span.stride, span.residue)
            elif atom.kind == MOD and atom.divisor:
                stride, residue = self._spacing(atom.operands[0])
                stride = gcd(stride, atom.divisor)
            common = gcd(common, stride * expr.coefficients[index])
            total += residue * expr.coefficients[index]
        return common, total

    def _refutes(self, condition: Condition) -> bool:
        """Return whether the box, or one of the others, contradicts a constraint."""
        if not isinstance(condition, Constraint):
            return False
        expr = condition.expr
        if self._is_below(expr, 1, 0):
            return True
        if not condition.is_equality:
            return False
        stride, residue = self._spacing(expr)
        return (stride > 0 and residue % stride != 0) or self._is_below(expr, -1, 0)

    def _is_below(self, expr: Expr, sign: int, least: int) -> bool:
        """Return whether `sign * expr < least` is certain."""
        is_bounded, most = self._most(expr, sign)
        if is_bounded and most < least:
            return True
        for other in self.others:
            if isinstance(other, Constraint) and _cancel(other.expr, expr, sign):
                if other.expr.constant + sign * expr.constant < least:
                    return True
        return False

    def excludes(self, condition: Condition, may_witness: bool) -> bool | None:
        """Return whether no point meets `condition` too, or None if the corners do not tell."""
        if isinstance(condition, Constraint) and not condition.is_equality:
            answer = self._rules_out(condition.expr, 1, 0, may_witness)
            if answer is not None:
                return answer
        point = self.point_where(condition)
        if point is NOWHERE:
            return True
        return False if may_witness and point is not None else None

    def implies(self, condition: Condition, may_witness: bool) -> bool | None:
        """Return whether an inequality holds throughout, or None if that is not plain."""
        if isinstance(condition, Constraint) and not condition.is_equality:
            return self._rules_out(condition.expr, -1, 1, may_witness)
        return None

    def _rules_out(self, expr: Expr, sign: int, least: int, may_witness: bool) -> bool | None:
        if self.is_empty or self._is_below(expr, sign, least):
            return True
        return False if may_witness and not self.others and not expr.depth() else None

    def point_where(self, condition: Condition) -> Point | None:
        """Return a point that meets `condition` too, NOWHERE, or None if there is no telling."""
        if isinstance(condition, AnyOf):
            answer: Point | None = NOWHERE
            for part in condition.parts:
                point = self.point_where(part)
                if point is None:
                    answer = None
                elif point is not NOWHERE:
                    return point
            return answer
        box = self.narrowed(condition)
        if box.is_empty:
            return NOWHERE
        for index in range(len(self.others), len(box.others)):
            if box._refutes(box.others[index]):
                return NOWHERE
        last = box.others[-1] if len(box.others) > len(self.others) else None
        if isinstance(last, AnyOf):
            box.others.pop()
            return box.point_where(last)
        return box._search()

    def _search(self) -> Point | None:
        """Try the corners that favour the latest constraint, and then a few values near one."""
        last = self.others[-1] if self.others else None
        found = self._reached(last.expr if isinstance(last, Constraint) else None)
        if found is not None or last is None:
            return found
        for other in self.others:
            if self._refutes(other):
                return NOWHERE
        key = _only_variable(last)
        return self._walk(key, -1) if key else None

    def _corner(self, sign: int, peak: Expr | None) -> Point:
        corner = {key: span.end(sign) for key, span in self._spans.items()}
        if peak is not None:
            for index, atom in enumerate(peak.atoms):
                span = self._spans.get(atom.key)
                if span is not None:
                    corner[atom.key] = span.end(peak.coefficients[index])
        for other in self.others:
            if not (isinstance(other, Constraint) and self._covers(other.expr)):
                complete_point(other, corner)
        return corner

    def _reached(self, peak: Expr | None) -> Point | None:
        """Return one of two corners at which `peak` is largest, if it meets all conditions."""
        corner = self._corner(-1, peak)
        if self._failing(corner) is None:
            return corner
        corner = self._corner(1, peak)
        return corner if self._failing(corner) is None else None

    def _failing(self, point: Point) -> Condition | None:
        for index in range(len(self.others) - 1, -1, -1):
            if not self.others[index].holds_at(point):
                return self.others[index]
        return None

    def _covers(self, expr: Expr) -> bool:
        for atom in expr.atoms:
            if not (self._covers(atom.operands[0]) if atom.divisor else atom.key in self._spans):
                return False
        return True

    def _walk(self, key: str, sign: int) -> Point | None:
        """Return a point at the highest (`sign` 1) or lowest value that one variable can take.

        A value is passed over only if a condition on that variable alone rules it out. Without
        an end on that side, the walk starts anywhere.
        """
        span, point = _Progression(self._spans.get(key)), self._corner(sign, None)
        value = point[key] = span.end(sign)
        ruling: Condition | None = None
        for _ in range(_MAX_STEPS):
            failing = self._failing(point)
            if failing is None:
                return point
            if failing is not ruling and _only_variable(failing) != key:
                return None
            ruling, value = failing, value - sign * span.stride
            if (span.has_low and value < span.low) or (span.has_high and value > span.high):
                return NOWHERE if span.has_low and span.has_high else None
            point[key] = value
        return None

    def maximum(self, expr: Expr) -> int | None:
        """Return the greatest value of a linear `expr`, or None if the corners do not tell."""
        is_bounded, most = self._most(expr, 1)
        if self.is_empty or not is_bounded or expr.depth():
            return None
        if not self.others or self._reached(expr) is not None:
            return most
        if len(expr.atoms) != 1:
            return None
        point = self._walk(expr.atoms[0].key, 1 if expr.coefficients[0] > 0 else -1)
        return None if point is None or point is NOWHERE else expr.value_at(point)


def _cancel(first: Expr, second: Expr, sign: int) -> bool:
    """Return whether `first + sign * second` is a constant."""
    if len(first.atoms) != len(second.atoms):
        return False
    for index, atom in enumerate(first.atoms):
        if first.coefficients[index] != -sign * second.coefficients[index]:
            return False
        if atom.key != second.atoms[index].key:
            return False
    return True


def _only_variable(condition: Condition) -> str:
    """Return the name of the one variable of an affine condition, or nothing if it has more."""
    free = [atom for atom in condition.all_atoms().values() if not atom.divisor]
    return free[0].key if len(free) == 1 and not free[0].operands else ""
