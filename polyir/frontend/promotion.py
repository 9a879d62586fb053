"""The types of operands, and how they combine."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from polyir.frontend.errors import TranslationError
from polyir.frontend.types import Kind, ScalarType, float64, index, int64
from polyir.frontend.values import AffineForm, Lookup, TypedValue, describe, literals_of
from polyir.ir.core import Value

BOOL = ScalarType(Kind.BOOL, 1, False)
WEAK_FLOAT = ScalarType(Kind.FLOAT, 64, weak=True)
WEAK_INT = ScalarType(Kind.INT, 64, weak=True)
NATIVE_WIDTHS = (8, 16, 32, 64)


def named_type(thing: Any) -> ScalarType | None:
    """Return the type that a type of ours, of Python's or of NumPy's stands for, if any."""
    if isinstance(thing, ScalarType):
        return thing
    if isinstance(thing, type) and thing in (int, float, bool):
        return {int: index, float: float64, bool: BOOL}[thing]
    if isinstance(thing, np.dtype) or (isinstance(thing, type) and issubclass(thing, np.generic)):
        dtype = np.dtype(thing)
        if dtype.kind in "fiu" and dtype.itemsize <= 8:
            kind = Kind.FLOAT if dtype.kind == "f" else Kind.INT
            return ScalarType(kind, 8 * dtype.itemsize, dtype.kind != "u")
        return BOOL if dtype.kind == "b" else None
    return None


def type_of(operand: Any) -> ScalarType:
    """Return the type of an operand. Raises TranslationError for anything else."""
    if isinstance(operand, TypedValue):
        return operand.type
    if isinstance(operand, AffineForm):
        return index
    if isinstance(operand, Lookup) and operand.element:
        return operand.element
    if isinstance(operand, np.generic) and (named := named_type(operand.dtype)):
        return named
    literals = literals_of(operand)
    if not literals:
        raise TranslationError(f"expected a number, not {describe(operand)}")
    if all(isinstance(each, bool) for each in literals):
        return BOOL
    return WEAK_INT if all(isinstance(each, int) for each in literals) else WEAK_FLOAT


def is_whole(type_: ScalarType) -> bool:
    """Return whether a type holds only integers: it is neither a float nor fixed-point."""
    return type_.kind not in (Kind.FLOAT, Kind.FIXED)


def settled(type_: ScalarType) -> ScalarType:
    """Return `index` for the type of an integer literal, and any other type as it is."""
    return index if type_ == WEAK_INT else type_


def exact_type(operand: Any) -> ScalarType:
    """Return a fixed-point type that holds every value of a literal, or of an operand's type."""
    literals = literals_of(operand)
    if not literals:
        type_ = type_of(operand)
        return ScalarType(Kind.FIXED, type_.width, type_.signed, type_.fraction)
    if not all(isinstance(each, int) or math.isfinite(each) for each in literals):
        raise TranslationError("fixed point has no infinity and no NaN")
    ratios = [each.as_integer_ratio() for each in literals]
    scale = max(denominator for _, denominator in ratios)
    scaled = [numerator * scale // denominator for numerator, denominator in ratios]
    signed = min(scaled) < 0
    width = max((~n if n < 0 else n).bit_length() for n in scaled) + signed
    return ScalarType(Kind.FIXED, max(width, 1), signed, scale.bit_length() - 1)


def covering(first: ScalarType, second: ScalarType, kind: Kind = Kind.FIXED) -> ScalarType:
    """Return the narrowest type that holds every value of both."""
    signed, fraction = first.signed or second.signed, max(first.fraction, second.fraction)
    whole = max(t.width - t.fraction + (signed and not t.signed) for t in (first, second))
    return ScalarType(kind, whole + fraction, signed, fraction)


def common_type(left: Any, right: Any) -> ScalarType:
    """Return the type that NumPy promotes both to, extended to any width and to fixed point."""
    first, second = type_of(left), type_of(right)
    if Kind.FIXED in (first.kind, second.kind):
        for operand, type_ in ((left, first), (right, second)):
            if type_.kind == Kind.FLOAT and not literals_of(operand) and not _is_guess(operand):
                return type_
        first, second = (exact_type(0 if _is_guess(each) else each) for each in (left, right))
        return covering(first, second)
    if Kind.FLOAT in (first.kind, second.kind):
        widths = [_float_width(first), _float_width(second)]
        if any(t.kind == Kind.FLOAT and not t.weak for t in (first, second)):
            return ScalarType(Kind.FLOAT, max(widths))
        has_integer = any(t.kind == Kind.INT and not t.weak for t in (first, second))
        return float64 if has_integer else WEAK_FLOAT
    if {first, second} <= {WEAK_INT, BOOL}:
        large = [x for x in (left, right) if not all(map(int64._holds, map(int, literals_of(x))))]
        if large:
            return covering(covering(exact_type(large[0]), exact_type(large[-1])), int64, Kind.INT)
    if first == second:
        return first
    if BOOL in (first, second):
        return second if first == BOOL else first
    if first.weak or second.weak:
        literal, other = (left, second) if first.weak else (right, first)
        if all(other._holds(int(each)) for each in literals_of(literal)):
            return other
        return rounded_up(covering(exact_type(literal), other, Kind.INT))
    if index in (first, second):
        other = second if first == index else first
        return other if other.width >= 64 else int64
    return integer_type(first, second)


def integer_type(first: ScalarType, second: ScalarType) -> ScalarType:
    """Return the type that holds two integer types: one of NumPy's, if they are and one does."""
    both = covering(first, second, Kind.INT)
    return rounded_up(both) if {first.width, second.width} <= {*NATIVE_WIDTHS} else both


def joint_type(left: Any, right: Any) -> ScalarType:
    """Return the type of a value that is one of the two. Python converts neither, so both fit."""
    type_ = common_type(left, right)
    if type_.kind == Kind.FLOAT:
        numbers = [x for x in literals_of(left) + literals_of(right) if 0 < abs(x) < math.inf]
        return type_ if all(0 < abs(type_(x)) < math.inf for x in numbers) else float64
    if not type_.signed and index in (type_of(left), type_of(right)):
        return covering(type_, int64, Kind.INT)
    return type_


def shifted_type(operand: Any, count: int) -> ScalarType | None:
    """Return a wider type for `operand << count`, if an odd width would keep none of its bits."""
    type_ = type_of(operand)
    if type_.kind != Kind.INT or type_.width in NATIVE_WIDTHS or count < type_.width:
        return None
    return rounded_up(ScalarType(Kind.INT, type_.width + count, type_.signed))


def placeholder(type_: ScalarType, operand: Any = None) -> TypedValue:
    """Return a stand-in for a variable, which starts as `operand`, in the trial run of a loop."""
    is_guess = bool(literals_of(operand)) or _is_guess(operand)
    return TypedValue(Value("%trial", type_.ir_type), type_, is_guess)


def _is_guess(operand: Any) -> bool:
    return isinstance(operand, TypedValue) and operand.is_guess and operand.type.weak


def _float_width(type_: ScalarType) -> int:
    if type_.weak or type_ == index:
        return 16
    if type_.kind == Kind.FLOAT:
        return type_.width
    return 16 if type_.width <= 8 else 32 if type_.width <= 16 else 64


def rounded_up(type_: ScalarType) -> ScalarType:
    """Return the narrowest of NumPy's integer types that holds `type_`, if one does."""
    width = next((width for width in NATIVE_WIDTHS if width >= type_.width), type_.width)
    return ScalarType(Kind.INT, width, type_.signed)
