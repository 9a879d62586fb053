"""Finds where a kernel rounds or overflows in a narrow float, and plain Python does not."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from polyir.frontend import floats
from polyir.frontend.builder import TypedBuilder
from polyir.frontend.floats import DIGITS, extent_of, is_python, largest, reach, unrounded
from polyir.frontend.promotion import WEAK_INT, common_type, is_whole, type_of
from polyir.frontend.ranges import ANY, Extent, Knowledge, Loss, Lost, magnitude, span_of
from polyir.frontend.types import Int, Kind, ScalarType, float64
from polyir.frontend.values import FOLDERS, is_number, literals_of

_EXACT = ("math.absf", "math.copysign", "arith.remf")
# These give the same for infinity as for any number beyond a float32, or are beyond it too.
_SATURATING = ("math.tanh", "math.erf", "math.atan", "math.exp", "math.exp2", "math.expm1")
_ZERO = frozenset([0.0])


class FloatRounding:
    """Tells what is known of the results of float operations, and warns of what they lose."""

    def __init__(self, out: TypedBuilder) -> None:
        self._out, self._ranges = out, out.ranges

    def binary(
        self, sign: str, type_: ScalarType, left: Any, right: Any, known: Knowledge
    ) -> Knowledge:
        """Complete the knowledge of `left sign right`."""
        ranges, extents = self._ranges, self._extents(left, right)
        extent = floats.binary_extent(sign, extents[0], extents[1], _is_integer(right))
        first, second = unrounded(ranges, left), unrounded(ranges, right)
        losses = [x for x in known.losses if x.lost != Lost.HIGH]
        numbers = floats.outcomes(type_, FOLDERS[sign], first, second)
        if numbers and (
            (first == _ZERO and sign in ("*", "/")) or (second == _ZERO and sign == "*")
        ):
            numbers = _ZERO
        if numbers != ANY:  # Python too has no more than this type from here on.
            is_wide = type_.width == 64
            losses = [x for x in losses if is_wide or x.lost not in (Lost.RANGE, Lost.SIGN)]
        elif type_.width < 64:
            if self._comes_back(sign, left, right):
                self._warn(losses, Lost.RANGE)
            if sign == "/":
                own = ranges.of(left).losses
                losses = [x for x in losses if x.lost != Lost.RANGE or x in own]
            losses.append(self._narrow(f"'{sign}'", type_))
            if sign in ("+", "-", "%", "//"):
                losses += _cancelling(losses)
            if any(
                x and abs(x) < math.inf and not 0 < abs(type_(x)) < math.inf for x in first | second
            ):
                self._warn([self._overflow(f"an operand of '{sign}'", type_)], Lost.RANGE)
            grows = sign in ("*", "**") or (sign == "/" and second != ANY)
            if grows and reach(extent) > 1.01 * largest(type_):
                losses.append(self._overflow(f"'{sign}'", type_))
        if type_.width == 64:
            self._warn(losses, Lost.RANGE)
        is_own = is_python(ranges, left) and is_python(ranges, right)
        return replace(
            known, losses=tuple(losses), extent=extent, unrounded=numbers, is_python=is_own
        )

    def _comes_back(self, sign: str, left: Any, right: Any) -> bool:
        """Return whether an operand that has overflowed may give a result that is in range."""
        is_left, is_right = (self._has(x, Lost.RANGE) for x in (left, right))
        first, second = self._extents(left, right)
        if sign in ("+", "-"):
            return is_left and is_right and (sign == "-" or min(first[1], second[1]) <= 0)
        if sign == "*":
            return (is_left and _may_shrink(second)) or (is_right and _may_shrink(first))
        if sign == "/":
            return (is_left and reach(second) > 1) or (is_right and reach(first) > 1 << 24)
        return True

    def function(
        self, name: str, type_: ScalarType, operands: list[Any], is_numpy: bool
    ) -> Knowledge:
        """Return the knowledge of what the op `name` gives, as NumPy's function or as math's."""
        extents = self._extents(*operands)
        losses = [
            x for each in operands for x in self._ranges.of(each).losses if x.lost != Lost.HIGH
        ]
        if name not in (*_SATURATING, "math.absf"):
            self._warn(losses, Lost.RANGE)
        if name != "math.absf":
            losses = [x for x in losses if x.lost != Lost.RANGE]
        if name not in ("math.sqrt", "math.absf"):
            losses += _cancelling(losses)
        # NumPy's functions give a float64 for a number of Python's.
        is_wide = not is_numpy or all(unrounded(self._ranges, x) for x in operands)
        if is_wide and type_.width < 64:
            if name not in _EXACT:
                losses.append(self._narrow("this function", type_))
            elif rounded := self.rounded(type_, operands):
                losses.append(rounded)
            if floats.may_leave(type_, name, extents):
                losses.append(self._overflow("this function", type_))
        return Knowledge(
            span_of(type_),
            losses=tuple(losses),
            extent=floats.function_extent(name, extents),
            unrounded=ANY if is_wide else frozenset(),
            is_python=not is_numpy,
        )

    def signed(self, sign: str, operand: Any) -> Knowledge:
        """Return the knowledge of a float's negation if `sign` is "-", and else of its `abs`."""
        known, (low, high) = self._ranges.of(operand), extent_of(self._ranges, operand)
        change = operator.neg if sign == "-" else abs
        return replace(
            known,
            span=(-known.span[1], -known.span[0]) if sign == "-" else (0, magnitude(known.span)),
            extent=(-high, -low) if sign == "-" else (0.0, max(-low, high)),
            unrounded=floats.few(x and change(x) for x in unrounded(self._ranges, operand)),
        )

    def either(self, operands: Iterable[Any], known: Knowledge) -> Knowledge:
        """Complete the knowledge of a float that is one of the operands."""
        ends = [end for extent in self._extents(*operands) for end in extent]
        return replace(
            known,
            extent=(min(ends), max(ends)),
            unrounded=floats.few(x for each in operands for x in unrounded(self._ranges, each)),
            is_python=all(is_python(self._ranges, each) for each in operands),
        )

    def clamped(self, kind: str, operands: Iterable[Any], known: Knowledge) -> Knowledge:
        """Narrow the extent of a `min` or a `max` by the operands that are sure to be finite."""
        low, high = known.extent or floats.UNBOUNDED
        for each in operands:
            if _is_integer(each) or (is_number(each) and abs(each) < math.inf):
                least, most = extent_of(self._ranges, each)
                low, high = (low, min(high, most)) if kind == "min" else (max(low, least), high)
        return replace(known, extent=(low, high))

    def comparable(self, relation: str, left: Any, right: Any) -> tuple[Any, Any]:
        """Return operands that compare as these do in plain Python, or warn that there are none."""
        ranges, pair, type_ = self._ranges, (left, right), common_type(left, right)
        if type_.kind != Kind.FLOAT:
            return pair
        first, second = unrounded(ranges, left), unrounded(ranges, right)
        has_double = any(type_of(x) == float64 for x in pair)
        has_integer = any(ranges.of(x).plain - {WEAK_INT} for x in pair)
        if not (first and second) and not has_double and not has_integer:
            return pair  # NumPy rounds the other operand to its float's type, as the kernel does.
        if floats.outcomes(type_, getattr(operator, relation), first, second) not in (
            ANY,
            frozenset(),
        ):
            return pair
        for own, numbers, others in ((left, first, second), (right, second, first)):
            for lost in (Lost.RANGE, Lost.SIGN) if others == _ZERO else (Lost.DIGITS,):
                self._warn(ranges.of(own).losses if numbers else (), lost)
        if not (first and second):
            return pair
        is_sure = is_python(ranges, left) and is_python(ranges, right)
        if type_.width < 64 and self._may_tie(type_, left, right):
            if not is_sure:
                self._warn([self._narrow("this comparison", type_)], Lost.DIGITS)
                return pair
            type_ = float64
            one, other = (x if _is_integer(x) else self._out.convert(x, type_) for x in pair)
            pair = one, other
        whole = next((x for x in (left, right) if _is_integer(x) and is_python(ranges, x)), None)
        if whole is None or type_.width < 64 or not self._may_tie(type_, left, right):
            return pair
        if not is_sure:
            self._out.warn(
                "this comparison rounds the integer to float64, and Python may not: "
                "convert one side to the type that is meant"
            )
            return pair
        return self._exactly(left, right) if whole is left else self._exactly(right, left)[::-1]

    def _may_tie(self, type_: ScalarType, left: Any, right: Any) -> bool:
        """Return whether rounding one operand to `type_` may make it equal to the other."""
        for own, other in ((left, right), (right, left)):
            if self.rounded(type_, [own]):
                numbers = unrounded(self._ranges, other)
                most = reach(extent_of(self._ranges, other))
                if numbers != ANY:
                    most = max((abs(x) for x in numbers if x and abs(x) < math.inf), default=0)
                if most >= 1 << DIGITS[type_.width] if _is_integer(own) else most > 0:
                    return True
        return False

    def _exactly(self, whole: Any, real: Any) -> tuple[Any, Any]:
        """Return floats that compare as an integer and a float do: a tie is told by the rest."""
        out, wide = self._out, Int(max(magnitude(self._ranges.span(whole)).bit_length() + 2, 64))
        near, real = out.convert(whole, float64), out.convert(real, float64)
        rest = out.op("subi", wide, out.convert(whole, wide), out.convert(near, wide))
        is_tie = out.test("oeq", near, real)
        return (
            out.op("select", float64, is_tie, out.convert(rest, float64), near),
            out.op("select", float64, is_tie, 0, real),
        )

    def rounded(self, type_: ScalarType, operands: Iterable[Any]) -> Loss | None:
        """Return the loss from holding these operands in a float, unless that is exact."""
        for operand in operands:
            source, digits = type_of(operand), DIGITS[type_.width]
            if numbers := literals_of(operand):
                is_exact = all(float(type_(x)) == x or x != x for x in numbers)
            elif getattr(operand, "is_guess", False):
                is_exact = True  # The literal that it stands for is checked where the loop starts.
            elif source.kind == Kind.FLOAT:
                is_exact = source.width <= type_.width
            elif source.kind == Kind.FIXED:
                is_exact = source.width - source.signed <= digits or type_.width == 64
            else:
                is_exact = magnitude(self._ranges.span(operand)) <= 1 << digits
            if not is_exact:
                message = f"a value is rounded to {type_} here, and there is room for more of it"
                return self._loss(
                    f"{message}: convert it to the type that is meant", Lost.DIGITS, type_
                )
        return None

    def _narrow(self, what: str, type_: ScalarType) -> Loss:
        message = f"{what} is computed in {type_} here, and Python may use float64"
        return self._loss(f"{message}: {_advice(type_)}", Lost.DIGITS, type_)

    def _overflow(self, what: str, type_: ScalarType) -> Loss:
        message = f"{what} may leave the range of {type_} here, and Python may use float64"
        return self._loss(f"{message}: {_advice(type_)}", Lost.RANGE, type_)

    def _loss(self, message: str, lost: Lost, type_: ScalarType) -> Loss:
        return Loss(self._out.builder.location, message, lost, type_.width)

    def _extents(self, *operands: Any) -> list[Extent]:
        return [extent_of(self._ranges, each) for each in operands]

    def _has(self, operand: Any, lost: Lost) -> bool:
        return any(each.lost == lost for each in self._ranges.of(operand).losses)

    def _warn(self, losses: Iterable[Loss], lost: Lost) -> None:
        for loss in losses:
            if loss.lost == lost:
                self._out.warn(loss.message, loss.location)


def _cancelling(losses: list[Loss]) -> list[Loss]:
    return [replace(each, lost=Lost.SIGN) for each in losses if each.lost == Lost.DIGITS]


def _advice(type_: ScalarType) -> str:
    return f"convert an operand to float64, or write {type_}(...) around it if that is meant"


def _is_integer(operand: Any) -> bool:
    return is_whole(type_of(operand))


def _may_shrink(factor: Extent) -> bool:
    return factor[0] < 1 and factor[1] > -1
