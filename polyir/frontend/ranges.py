"""What is known of an operand beyond its type: its range, and the bits that it may have lost."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from polyir.affine.expr import Expr
from polyir.affine.intervals import Interval, interval_of, interval_of_atom
from polyir.analysis.values.to_affine_map import subexpressions
from polyir.frontend.promotion import BOOL, WEAK_INT, type_of
from polyir.frontend.types import Kind, ScalarType, index
from polyir.frontend.values import FOLDERS, Extremum, Lookup, is_number, literals_of, parts_of
from polyir.ir.source import Location

# An `index` of which nothing else is known is taken to be a size.
SIZE: Interval = (-(1 << 31), 1 << 31)
# Quotients and extrema stay affine if they cannot overflow while each value is within this.
MODERATE = (1 << 62) - (1 << 40)
_FAR = 1 << 5000

Extent = tuple[float, float]  # These are bounds on the finite values of a float.
Numbers = frozenset[float | None]
ANY: Numbers = frozenset([None])


class Lost(Enum):
    """The bits that an operation loses."""

    HIGH = auto()  # It wraps.
    LOW = auto()  # It cuts a fixed-point fraction short.
    DIGITS = auto()  # It rounds to a float.
    RANGE = auto()  # It overflows or underflows in a float.
    SIGN = auto()  # Rounded floats may cancel in it, to zero or to the other sign.


@dataclass(frozen=True)
class Loss:
    """An operation that keeps only `bits` bits: before the point, after it, or of a float."""

    location: Location
    message: str
    lost: Lost
    bits: int
    # It matters to any use but arithmetic modulo `2**bits`.
    is_grave: bool = False
    # It matters to a quotient or a remainder.
    is_large: bool = False
    # NumPy loses these bits, and the kernel keeps them.
    is_numpy_only: bool = False


@dataclass(frozen=True)
class Knowledge:
    """An operand's range, the integer types that plain Python may give it, and its losses.

    A float such as `x if c else 3` may be an integer in Python. Its range is then that integer's.
    """

    span: Interval
    plain: frozenset[ScalarType] = frozenset()
    losses: tuple[Loss, ...] = ()
    extent: Extent | None = None
    # A float may have these values while plain Python has an integer or its own float for it.
    unrounded: Numbers = frozenset()
    is_python: bool = False  # Plain Python never has one of NumPy's numbers for this float.


class Ranges:
    """The knowledge of each operand. It goes by identity: `n` and `int(n)` are equal forms."""

    def __init__(self) -> None:
        self.variables: dict[str, Interval] = {}  # These are the variables of affine forms.
        self._known: dict[int, tuple[Any, Knowledge]] = {}

    def noted(self, operand: Any, knowledge: Knowledge) -> Any:
        """Return a copy of the operand, of which this is known."""
        if is_number(operand):
            return operand
        twin = copy.copy(operand)
        self._known[id(twin)] = twin, knowledge
        return twin

    def of(self, operand: Any) -> Knowledge:
        """Return what was noted of an operand, or else what its type and its form tell."""
        if id(operand) in self._known:
            return self._known[id(operand)][1]
        type_ = type_of(operand)
        if type_.kind in (Kind.FLOAT, Kind.FIXED):
            return Knowledge(span_of(type_))
        plain = WEAK_INT if type_ == index or literals_of(operand) else type_
        return Knowledge(self._span(operand), frozenset([plain]))

    def span(self, operand: Any) -> Interval:
        """Return an interval that holds the operand, rounded to an integer."""
        type_ = type_of(operand)
        return span_of(type_) if type_.kind in (Kind.FLOAT, Kind.FIXED) else self.of(operand).span

    def _span(self, operand: Any) -> Interval:
        if is_number(operand):
            return int(operand), int(operand)
        if isinstance(operand, Lookup):
            return int(operand.table.min()), int(operand.table.max())
        if isinstance(operand, Expr):
            return interval_of(operand, self.variables.__getitem__, SIZE)
        if isinstance(operand, Extremum):
            return extreme_span(operand.kind, [self._span(part) for part in operand.parts])
        type_ = type_of(operand)
        return SIZE if type_ in (index, WEAK_INT) else span_of(type_)

    def may_overflow(self, *forms: Expr | Extremum, is_moderate: bool = False) -> bool:
        """Return whether some order of computing a form may leave 64 bits."""

        def of_variable(key: str) -> Interval:
            low, high = self.variables[key]
            return (max(low, -MODERATE), min(high, MODERATE)) if is_moderate else (low, high)

        for expr in subexpressions([part for form in forms for part in parts_of(form)]):
            terms = [(expr.constant, expr.constant)]
            for atom, factor in zip(expr.atoms, expr.coefficients, strict=True):
                span = interval_of_atom(atom, of_variable, SIZE)
                terms.append(exact_span("*", span, (factor, factor)))
            extent = sum(min(low, 0) for low, _ in terms), sum(max(high, 0) for _, high in terms)
            if not fits(extent, index):
                return True
        return False

    @contextmanager
    def assuming_above(self, form: Any, least: int) -> Iterator[None]:
        """Narrow meanwhile the range of `n`, given that a form `n + constant` exceeds `least`."""
        if not (
            isinstance(form, Expr) and form.coefficients == (1,) and not form.atoms[0].operands
        ):
            yield
            return
        key = form.atoms[0].key
        low, high = self.variables[key]
        self.variables[key] = min(max(low, least + 1 - form.constant), high), high
        yield
        self.variables[key] = low, high


def span_of(type_: ScalarType) -> Interval:
    """Return the integers around all values of a type. For a float, see `extent_of`."""
    if type_.kind == Kind.FLOAT:
        return SIZE
    low = -(1 << type_.width - 1) if type_.signed else 0
    high = low + (1 << type_.width) - 1
    return low >> type_.fraction, -(-high >> type_.fraction)


def fits(span: Interval, type_: ScalarType) -> bool:
    """Return whether an integer type holds the whole interval."""
    low, high = span_of(type_)
    return low <= span[0] and span[1] <= high


def magnitude(span: Interval) -> int:
    """Return the greatest absolute value in an interval."""
    return max(abs(span[0]), abs(span[1]))


def hull(*spans: Interval) -> Interval:
    """Return the least interval that holds them all."""
    return min(low for low, _ in spans), max(high for _, high in spans)


def extreme_span(kind: str, spans: list[Interval]) -> Interval:
    """Return an interval that holds the `min` or the `max` of a number from each."""
    pick = min if kind == "min" else max
    return pick(low for low, _ in spans), pick(high for _, high in spans)


def exact_span(sign: str, left: Interval, right: Interval) -> Interval:
    """Return an interval that holds `left sign right` on Python's integers."""
    if sign in ("&", "|", "^"):
        tops = [high for low, high in (left, right) if low >= 0]
        if sign == "&" and tops:
            return 0, min(tops)
        bits = max((~end if end < 0 else end).bit_length() for end in (*left, *right))
        return 0 if len(tops) == 2 else -(1 << bits), (1 << bits) - 1
    if sign == "%":
        return min(right[0] + 1, 0), max(right[1] - 1, 0)
    if sign in ("<<", ">>"):
        counts = [min(max(count, 0), 5000) for count in right]
        ends = [x << count if sign == "<<" else x >> count for x in left for count in counts]
        ends += [0, -(left[0] < 0)] if right[0] < 0 else []
    elif sign == "//":
        divisors = [y for y in (*right, -1, 1) if y and right[0] <= y <= right[1]]
        ends = [x // y for x in left for y in divisors or [1]]
    elif sign == "**":
        ends = [x ** right[1] for x in (*left, 0) if left[0] <= x <= left[1]]
    else:
        ends = [FOLDERS[sign](x, y) for x in left for y in right]
    return min(max(min(ends), -_FAR), _FAR), max(min(max(ends), _FAR), -_FAR)


def truth(*plain: ScalarType) -> Knowledge:
    """Return the knowledge of a boolean: NumPy's is a BOOL, and Python's a WEAK_INT."""
    return Knowledge(span_of(BOOL), frozenset(plain))
