"""Arithmetic that warns where the typing rules lose bits, or part from NumPy's.

An operation that may wrap or round only marks its result with a Loss. The warning comes when that
result reaches a destination that could have held the bits, or a use that depends on them. So
`c8[i] = a8[i] * b8[i]` is silent, and `c32[i] = a8[i] * b8[i]` is not.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from polyir.affine.intervals import Interval
from polyir.frontend import arithmetic
from polyir.frontend.builder import TypedBuilder
from polyir.frontend.floats import DIGITS, extent_of, is_python, whole_span
from polyir.frontend.promotion import (
    BOOL,
    NATIVE_WIDTHS,
    WEAK_INT,
    integer_type,
    is_whole,
    placeholder,
    rounded_up,
    settled,
    type_of,
)
from polyir.frontend.ranges import (
    Knowledge,
    Loss,
    Lost,
    exact_span,
    extreme_span,
    fits,
    hull,
    magnitude,
    span_of,
)
from polyir.frontend.rounding import FloatRounding
from polyir.frontend.types import Kind, ScalarType, index, int32, int64
from polyir.frontend.values import TypedValue, is_number, literals_of
from polyir.ir.core import Value

_MODULAR = ("+", "-", "*", "**", "&", "|", "^", "<<")
_C_INT = 32  # C++ widens narrower integers before it computes, so their wrapping surprises.


class CheckedArithmetic:
    """Builds operations as `arithmetic` does, and notes what is known of each result."""

    def __init__(self, out: TypedBuilder) -> None:
        self._out, self._ranges = out, out.ranges
        self._floats = FloatRounding(out)
        # A stand-in for a literal maps to that literal, and then to what is computed from it.
        self.reached: dict[Value, list[int]] = {}

    def binary(self, sign: str, left: Any, right: Any) -> Any:
        """Return `left sign right`."""
        left, right = self._as_numpy_has_it(left, right), self._as_numpy_has_it(right, left)
        result = arithmetic.binary(self._out, sign, left, right)
        if literals_of(result):
            return result
        self._follow_literal(sign, left, right)
        type_ = settled(type_of(result))
        first, second = self._ranges.of(left), self._ranges.of(right)
        losses = _unmasked(sign, first, second) + _unmasked(sign, second, first, is_right=True)
        is_modular = sign in (("+", "-") if type_.kind == Kind.FIXED else _MODULAR)
        if type_.kind == Kind.FLOAT or not is_modular:
            self._warn(x for x in losses if x.is_grave or x.is_large)
        elif sign == "<<":
            self.observe(right)
        plain = frozenset(_plain_type(a, b) for a in first.plain for b in second.plain)
        known = Knowledge(span_of(type_), losses=losses)
        if is_whole(type_) or (plain and sign in ("+", "-", "*")):
            known = Knowledge(exact_span(sign, first.span, second.span), plain, losses)
        if not is_whole(type_):
            self._warn(
                filter(None, [self._numpy_wrap(f"'{sign}'", type_, known.span, known.plain)])
            )
        if type_.kind == Kind.FLOAT:
            known = self._floats.binary(sign, type_, left, right, known)
            fixed = [x for x in (left, right) if type_of(x).kind == Kind.FIXED]
            return self._noted(result, known, self._floats.rounded(type_, fixed))
        if type_.kind == Kind.FIXED:
            return self._noted(result, known, self._cut(sign, type_))
        if sign == "+" and type_of(left) == type_of(right) == BOOL:
            if BOOL in first.plain | second.plain:
                self._out.warn("'+' counts these booleans, but on NumPy's it means 'or': use int()")
        return self._wrapped(f"'{sign}'", result, known)

    def negate(self, operand: Any) -> Any:
        """Return `-operand`."""
        if is_number(operand):
            return arithmetic.negate(self._out, operand)
        if type_of(operand).kind == Kind.FLOAT:
            known = self._floats.signed("-", operand)
            return self._noted(arithmetic.negate(self._out, operand), known)
        return self.binary("-", 0, operand)

    def invert(self, operand: Any) -> Any:
        """Return `~operand`."""
        result, known = arithmetic.invert(self._out, operand), self._ranges.of(operand)
        type_ = type_of(result)
        if type_ == BOOL:
            if WEAK_INT in known.plain:
                self._out.warn("'~' means 'not' here, but gives -1 or -2 on Python's booleans")
            return result
        low, high = known.span
        if known.plain == {type_} and not type_.signed and type_.width in NATIVE_WIDTHS:
            top = span_of(type_)[1]
            return self._noted(result, replace(known, span=(top - high, top - low)))
        return self._wrapped("'~'", result, replace(known, span=(~high, ~low)))

    def absolute(self, operand: Any) -> Any:
        """Return `abs(operand)`."""
        self.observe(operand)
        result, known = arithmetic.absolute(self._out, operand), self._ranges.of(operand)
        if type_of(result).kind == Kind.FLOAT:
            return self._noted(result, self._floats.signed("abs", operand))
        if type_of(result).kind == Kind.FIXED:
            return self._noted(result, Knowledge(span_of(type_of(result)), losses=known.losses))
        return self._wrapped("'abs'", result, replace(known, span=(0, magnitude(known.span))))

    def extreme(self, kind: str, left: Any, right: Any) -> Any:
        """Return the `min` or the `max`."""
        self.observe(left, right)
        result = arithmetic.extreme(self._out, kind, left, right)
        known = self.either(type_of(result), left, right)
        if type_of(result).kind == Kind.FLOAT:
            return self._noted(result, self._floats.clamped(kind, (left, right), known))
        if type_of(result).kind == Kind.FIXED:
            return self._noted(result, known)
        span = extreme_span(kind, [self._ranges.span(left), self._ranges.span(right)])
        return self._noted(result, replace(known, span=span))

    def float_function(self, name: str, operands: list[Any], is_numpy: bool) -> Any:
        """Apply a function of floats. NumPy's keep a float's type, and math's give a float64."""
        self.observe(*operands)
        result = arithmetic.float_function(self._out, name, operands)
        if is_numpy:
            result = result.viewed_as(replace(result.type, weak=False))
        return self._noted(result, self._floats.function(name, result.type, operands, is_numpy))

    def comparable(self, relation: str, left: Any, right: Any) -> tuple[Any, Any]:
        """Return operands that compare by `relation` as these do in plain Python, or else warn."""
        if type_of(left).kind == Kind.FLOAT or type_of(right).kind == Kind.FLOAT:
            left, right = self._as_numpy_has_it(left, right), self._as_numpy_has_it(right, left)
            left, right = self._adapted(left, right), self._adapted(right, left)
        return self._floats.comparable(relation, left, right)

    def _adapted(self, operand: Any, other: Any) -> Any:
        """Return Python's integer, if too wide for an index, as a NumPy float would take it."""
        own, theirs = type_of(operand), type_of(other)
        if not isinstance(operand, TypedValue) or own.kind != Kind.INT or own.width <= 64:
            return operand
        is_narrow = theirs.kind == Kind.FLOAT and not theirs.weak and theirs.width < 64
        is_own = self._ranges.of(operand).plain == {WEAK_INT}
        if is_narrow and is_own and not is_python(self._ranges, other):
            return self.convert(operand, theirs)
        return operand

    def to_integer(self, rounding: str, operand: Any) -> Any:
        """Round to an integer of Python's, as `int`, `round` and `math.floor` do."""
        result = arithmetic.to_integer(self._out, rounding, operand)
        self.deliver(operand, type_of(result))
        span = self._ranges.span(operand)
        if type_of(operand).kind == Kind.FLOAT:
            span = whole_span(extent_of(self._ranges, operand))
        return self._noted(result, Knowledge(span, frozenset([WEAK_INT])))

    def convert(self, operand: Any, type_: ScalarType, keeps_form: bool = False) -> Any:
        """Convert as an assignment or a cast does. With `keeps_form`, an index may stay affine."""
        self.deliver(operand, type_)
        form = self._out.affine(operand) if keeps_form and type_ == index else None
        result = form or self._out.convert(operand, type_)
        known, span = self._ranges.of(placeholder(type_)), self._ranges.span(operand)
        if is_whole(type_of(operand)) and is_whole(type_):
            is_kept = fits(span, type_) and not self._ranges.of(operand).losses
            known = replace(known, span=span if is_kept else span_of(type_))
        elif type_.kind == Kind.FLOAT:
            known = replace(known, extent=extent_of(self._ranges, operand))
        elif type_ == index and type_of(operand).kind == Kind.FLOAT:
            known = replace(known, span=whole_span(extent_of(self._ranges, operand)))
        return self._noted(result, known)

    def either(self, type_: ScalarType, *operands: Any) -> Knowledge:
        """Return what is known of a value of `type_` that is one of the operands."""
        known = [self._ranges.of(each) for each in operands]
        losses = tuple(loss for each in known for loss in each.losses)
        plain = frozenset(each for one in known for each in one.plain)
        spans = [each.span for each in known if each.plain] or [span_of(type_)]
        if not is_whole(type_):
            self._warn(x for x in losses if x.is_grave)
        if type_.kind != Kind.FLOAT:
            return Knowledge(hull(*spans), plain, _distinct(losses))
        losses = _distinct((*losses, self._floats.rounded(type_, operands)))
        return self._floats.either(operands, Knowledge(hull(*spans), plain, losses))

    def observe(self, *operands: Any, is_position: bool = False) -> None:
        """Warn of the losses that may change a comparison, or else a subscript or a bound."""
        losses = [loss for each in operands for loss in self._ranges.of(each).losses]
        if is_position:  # No array is so large that NumPy would wrap within it.
            losses = [x for x in losses if not (x.is_numpy_only and x.bits >= _C_INT)]
            losses = [x for x in losses if x.bits < index.width]  # That overflow is undefined.
        self._warn(loss for loss in losses if loss.is_grave)

    def deliver(self, operand: Any, type_: ScalarType) -> None:
        """Warn of the lost bits that a destination of `type_` could hold."""
        self._warn(loss for loss in self._ranges.of(operand).losses if _could_hold(type_, loss))

    def _warn(self, losses: Iterable[Loss]) -> None:
        for loss in losses:
            self._out.warn(loss.message, loss.location)

    def _loss(self, message: str, lost: Lost, bits: int, **traits: bool) -> Loss:
        return Loss(self._out.builder.location, message, lost, bits, **traits)

    def _noted(self, result: Any, known: Knowledge, loss: Loss | None = None) -> Any:
        return self._ranges.noted(result, replace(known, losses=_distinct((*known.losses, loss))))

    def _as_numpy_has_it(self, operand: Any, other: Any) -> Any:
        """Return `n + i`, for an integer parameter `n`, as an int64 where an index would adapt."""
        if type_of(operand) != index or WEAK_INT in (known := self._ranges.of(operand)).plain:
            return operand
        type_ = type_of(other)
        if type_.kind == Kind.FLOAT or (type_.width >= 64 and not type_.signed):
            return self._noted(self._out.convert(operand, int64), known)
        return operand

    def _follow_literal(self, sign: str, left: Any, right: Any) -> None:
        for variable, other in ((left, right), (right, left)):
            numbers = self.reached.get(variable.value) if isinstance(variable, TypedValue) else None
            if numbers and isinstance(other, int) and sign in ("+", "-", "*"):
                pair = (numbers[0], other) if variable is left else (other, numbers[0])
                numbers.append(arithmetic.binary(self._out, sign, *pair))

    def _wrapped(self, what: str, result: Any, known: Knowledge) -> Any:
        """Note an integer result, whose `known.span` is the one that it has if nothing wraps."""
        type_, span = settled(type_of(result)), known.span
        if type_ == BOOL:
            return self._noted(result, known)
        own = int64 if type_ == index else type_
        plain = known.plain
        if what in ("'+'", "'-'") and own == int64:  # As documented, `a32[i] + i` is an int64.
            plain = frozenset(int64 if t == int32 else t for t in plain)
        theirs = self._numpy_wrap(what, type_, span, plain)
        is_shared = plain == {own} and own.width in NATIVE_WIDTHS
        loss = None
        if is_shared and what == "'//'" and not fits(span, own):
            span = span_of(own)  # Only the least integer over -1 wraps, as it does in NumPy.
        elif not fits(span, own):
            bits = min(own.width, theirs.bits) if theirs else own.width
            loss = self._loss(
                f"{what} may wrap around in {type_}, and the lost bits matter: "
                f"widen an operand, or write {type_}(...) around it if that is meant",
                Lost.HIGH,
                bits,
                is_grave=bits < _C_INT or not is_shared,
                is_large=bits == _C_INT and magnitude(span) >> 48 > 0,
            )
            # An index keeps its exact range, by which a loop tells how fast it grows.
            span = span if type_ == index else span_of(own)
        else:
            loss = theirs
        return self._noted(result, replace(known, span=span), loss)

    def _numpy_wrap(
        self, what: str, type_: ScalarType, span: Interval, plain: frozenset[ScalarType]
    ) -> Loss | None:
        """Return the loss that NumPy has, if one of its types for a result is too narrow."""
        types = [t for t in map(rounded_up, plain - {WEAK_INT, BOOL}) if not fits(span, t)]
        if not types:
            return None
        narrow = min(types, key=lambda t: (t.width, t.signed))
        message = f"{what} is computed in {type_} here, but NumPy may wrap it around in {narrow}"
        message += ": convert the operands to the type that is meant"
        return self._loss(message, Lost.HIGH, narrow.width, is_grave=True, is_numpy_only=True)

    def _cut(self, sign: str, type_: ScalarType) -> Loss | None:
        """Return what a fixed-point operation loses."""
        advice = "widen an operand first"
        if sign == "<<":
            message = f"'<<' may wrap around in {type_}, and the lost bits matter: {advice}"
            return self._loss(message, Lost.HIGH, type_.width - type_.fraction, is_grave=True)
        if sign in (">>", "/"):
            message = (
                f"'{sign}' keeps {type_.fraction} bits after the point, and there is room for more"
            )
            return self._loss(f"{message}: {advice}", Lost.LOW, type_.fraction)
        return None


def _plain_type(first: ScalarType, second: ScalarType) -> ScalarType:
    """Return the type of a result in plain Python, where WEAK_INT is Python's own integer."""
    if {first, second} == {BOOL, WEAK_INT}:
        return int64
    for minor in (WEAK_INT, BOOL):
        if minor in (first, second):
            return second if first == minor else first
    return integer_type(first, second)


def _distinct(losses: Iterable[Loss | None]) -> tuple[Loss, ...]:
    """Drop each loss that would warn only where an earlier one does."""
    kept: list[Loss] = []
    for new in filter(None, losses):
        if not any(
            (old.lost, old.bits) == (new.lost, new.bits)
            and old.is_grave >= new.is_grave
            and old.is_large >= new.is_large
            and old.is_numpy_only <= new.is_numpy_only
            for old in kept
        ):
            kept.append(new)
    return tuple(kept)


def _unmasked(
    sign: str, own: Knowledge, other: Knowledge, is_right: bool = False
) -> tuple[Loss, ...]:
    """Return the losses of an operand, less those in bits that `& 15` or `% 16` would clear."""
    low, high = other.span
    if sign == "%" and not is_right and low == high > 0 and high.bit_count() == 1:
        high -= 1
    elif sign != "&" or low < 0:
        return own.losses
    if other.losses or not other.plain:
        return own.losses
    return tuple(x for x in own.losses if x.lost != Lost.HIGH or high >> x.bits)


def _could_hold(type_: ScalarType, loss: Loss) -> bool:
    if loss.lost in (Lost.RANGE, Lost.SIGN):
        return type_ == BOOL
    if loss.lost == Lost.LOW:
        # A mode that rounds looks at the bits beyond its own.
        return type_.kind == Kind.FLOAT or type_.fraction > loss.bits or type_.rounding != "AP_TRN"
    if loss.lost == Lost.DIGITS:
        if type_.kind == Kind.FLOAT:
            return type_.width > loss.bits
        return type_.width > DIGITS[loss.bits]
    if type_.kind in (Kind.FLOAT, Kind.BOOL):
        return loss.is_grave or loss.is_large
    return type_.width - type_.fraction > loss.bits or type_.overflow != "AP_WRAP"
