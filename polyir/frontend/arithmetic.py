"""Builds the ops for Python's operators and numeric functions."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from polyir.affine.expr import FLOORDIV, MOD, PRODUCT, ZERO, Expr, combine, floor_divide
from polyir.analysis.values.to_affine_map import has_small_numbers
from polyir.frontend.builder import TypedBuilder
from polyir.frontend.errors import TranslationError
from polyir.frontend.promotion import (
    BOOL,
    WEAK_FLOAT,
    common_type,
    exact_type,
    joint_type,
    settled,
    shifted_type,
    type_of,
)
from polyir.frontend.ranges import fits, span_of
from polyir.frontend.types import Int, Kind, ScalarType, bits_of, float32, float64, index, int64
from polyir.frontend.values import (
    FOLDERS,
    AffineForm,
    Extremum,
    Lookup,
    TypedValue,
    is_number,
    literals_of,
    parts_of,
)

WRAPPING = {"+": "addi", "-": "subi", "*": "muli"}
INTEGER_OPS = WRAPPING | {"&": "andi", "|": "ori", "^": "xori"}
FLOAT_OPS = {"+": "addf", "-": "subf", "*": "mulf", "/": "divf", "**": "math.powf"}


def binary(out: TypedBuilder, sign: str, left: Any, right: Any) -> Any:
    """Return `left sign right`, which is folded, or kept as an affine form, where it can be."""
    if is_number(left) and is_number(right):
        with np.errstate(all="ignore"):
            return FOLDERS[sign](left, right)
    type_ = settled(common_type(left, right))
    if sign == "<<" and isinstance(right, int):
        type_ = shifted_type(left, right) or type_
    if type_.kind != Kind.FLOAT and sign in ("//", "%") and is_number(right) and right == 0:
        raise TranslationError("division by zero")
    if type_ in (index, int64) and (form := _affine(out, sign, left, right)) is not None:
        # Only sums and products come out the same whenever it is that they wrap.
        is_modular = isinstance(form, Expr) and sign in ("+", "-", "*")
        forms = [x for x in (form, left, right) if isinstance(x, AffineForm)]
        if has_small_numbers(list(parts_of(form)), span_of(int64)[1]):
            if is_modular or not out.ranges.may_overflow(
                *forms, is_moderate=sign in "+-*" or _is_positive(right)
            ):
                return form
    if type_ == BOOL and sign not in ("&", "|", "^"):
        type_ = index
    if sign == "**" and (type_.kind != Kind.FLOAT or literals_of(right) == [2]):
        return _power(out, left, right, type_)
    if type_.kind == Kind.FIXED:
        return _fixed(out, sign, left, right, type_)
    if sign == "/" and type_.kind != Kind.FLOAT:
        type_ = WEAK_FLOAT if type_ == index else float64
    first, second = out.convert(left, type_), out.convert(right, type_)
    if type_.kind == Kind.FLOAT:
        return _float(out, sign, first, second, not (is_number(right) and type_(right)))
    if sign in ("<<", ">>"):
        return shift(out, sign, first, right if is_number(right) else second)
    if sign in INTEGER_OPS:
        return out.op(INTEGER_OPS[sign], type_, first, second)
    low, high = out.ranges.span(right)
    if not (type_.signed and low <= -1 <= high and out.ranges.span(left)[0] <= span_of(type_)[0]):
        return _divide(out, sign, first, second, right)
    # The least integer over -1 is undefined in MLIR, and wraps in NumPy.
    negates = out.test("eq", second, -1)
    result = _divide(out, sign, out.op("select", type_, negates, 0, first), second, right)
    if sign == "%":
        return result
    return out.op("select", type_, negates, out.op("subi", type_, 0, first), result)


def _is_positive(operand: Any) -> bool:
    return is_number(operand) and bool(operand > 0)


def _divide(
    out: TypedBuilder, sign: str, first: TypedValue, second: TypedValue, right: Any
) -> TypedValue:
    """Build `//` or `%`, which round down. `right` is the divisor as it was written."""
    type_ = first.type
    if not type_.signed:
        return out.op("divui" if sign == "//" else "remui", type_, first, second)
    if sign == "//":
        return out.op("floordivsi", type_, first, second)
    rest = out.op("remsi", type_, first, second)
    if is_number(right):
        is_off = out.test("slt" if right > 0 else "sgt", rest, 0)
    else:
        differs = out.test("slt", out.op("xori", type_, rest, second), 0)
        is_off = out.op("andi", BOOL, differs, out.test("ne", rest, 0))
    return out.op("select", type_, is_off, out.op("addi", type_, rest, second), rest)


def _affine(out: TypedBuilder, sign: str, left: Any, right: Any) -> AffineForm | None:
    """Return the result as an affine form, if it is one and an operand is one already."""
    if not any(isinstance(each, AffineForm) for each in (left, right)):
        return None
    first, second = out.form(left), out.form(right)
    if isinstance(second, Extremum) and isinstance(first, Expr):
        if sign == "-":
            return second.scaled(-1, first)
        first, second = second, first
    if first is None or not isinstance(second, Expr):
        return None
    if isinstance(first, Extremum):
        if sign == "*" and not second.atoms:
            return first.scaled(second.constant, ZERO)
        return first.scaled(1, second.scaled(1 if sign == "+" else -1)) if sign in "+-" else None
    if sign in ("+", "-"):
        return first.plus(second, 1 if sign == "+" else -1)
    if sign == "*" and not (first.atoms and second.atoms):
        return combine(PRODUCT, first, second)
    if sign in ("//", "%") and not second.atoms and second.constant:
        return floor_divide(FLOORDIV if sign == "//" else MOD, first, second.constant)
    return None


def _power(out: TypedBuilder, base: Any, exponent: Any, type_: ScalarType) -> Any:
    if not (is_number(exponent) and exponent in range(65)):
        raise TranslationError("the exponent must be a constant from 0 to 64, or the base a float")
    factor = out.materialize(base) if type_.kind == Kind.FIXED else out.convert(base, type_)
    result = factor if exponent else out.convert(1, type_) if type_.kind == Kind.INT else 1
    for _ in range(int(exponent) - 1):
        result = binary(out, "*", result, factor)
    return result


def shift(out: TypedBuilder, sign: str, value: TypedValue, amount: Any) -> TypedValue:
    """Shift as NumPy does: by the width or more, only the sign is left."""
    type_ = value.type if value.type == index else bits_of(value.type)
    name = "shli" if sign == "<<" else "shrsi" if type_.signed else "shrui"
    if is_number(amount):
        if amount < 0:
            raise TranslationError("negative shift count")
        if amount >= type_.width and name != "shrsi":
            return out.convert(0, value.type)
        return out.op(name, type_, value, min(amount, type_.width - 1)).viewed_as(value.type)
    shifted = out.op(name, type_, value, out.op("minui", type_, amount, type_.width - 1))
    if name == "shrsi":
        return shifted.viewed_as(value.type)
    is_within = out.test("ult", amount, type_.width)
    return out.op("select", type_, is_within, shifted, 0).viewed_as(value.type)


def _count(out: TypedBuilder, amount: Any, type_: ScalarType) -> Any:
    """Return a shift's count in the bits of `type_`. One that they cannot hold is the width."""
    if is_number(amount):
        return int(amount)
    wide = Int(max(type_of(amount).width, type_.width.bit_length()) + 1)
    return out.convert(
        out.op("minui", wide, out.convert(amount, wide), type_.width), bits_of(type_)
    )


def _fixed(out: TypedBuilder, sign: str, left: Any, right: Any, both: ScalarType) -> TypedValue:
    if sign in ("+", "-"):
        type_ = replace(both, width=both.width + 1, signed=both.signed or sign == "-")
        return out.op(INTEGER_OPS[sign], type_, *(out.convert(x, type_) for x in (left, right)))
    if sign in ("<<", ">>") and type_of(right).kind not in (Kind.FLOAT, Kind.FIXED):
        return shift(out, sign, left, _count(out, right, left.type))
    first, second = exact_type(left), exact_type(right)
    if sign == "*":
        fraction = first.fraction + second.fraction
        type_ = ScalarType(Kind.FIXED, first.width + second.width, both.signed, fraction)
        return out.op("muli", type_, widened(out, left, type_), widened(out, right, type_))
    if sign not in ("/", "//", "%"):
        raise TranslationError(f"'{sign}' does not apply to these fixed-point operands")
    if sign != "/":
        wide = replace(both, width=both.width + 1)
        top, bottom = (out.convert(x, wide).viewed_as(bits_of(wide)) for x in (left, right))
        result = _divide(out, sign, top, bottom, bottom)
        return result.viewed_as(replace(wide, fraction=0) if sign == "//" else wide)
    fraction = both.fraction + second.fraction
    width = max(first.width - first.fraction + fraction, second.width) + both.signed
    dividend = out.convert(left, ScalarType(Kind.FIXED, width, both.signed, fraction))
    type_ = replace(both, width=width)
    return out.op("divsi" if both.signed else "divui", type_, dividend, widened(out, right, type_))


def widened(out: TypedBuilder, operand: Any, type_: ScalarType) -> TypedValue:
    """Convert an operand to the width of `type_`, but keep its own fraction."""
    return out.convert(operand, replace(type_, fraction=exact_type(operand).fraction))


def _float(
    out: TypedBuilder, sign: str, left: TypedValue, right: TypedValue, may_be_zero: bool
) -> TypedValue:
    type_ = left.type
    if sign in FLOAT_OPS:
        return out.op(FLOAT_OPS[sign], type_, left, right)
    if sign not in ("//", "%"):
        raise TranslationError(f"'{sign}' does not apply to floats")
    if type_.width == 16:  # NumPy takes these steps in float32.
        wide = _float(
            out, sign, out.convert(left, float32), out.convert(right, float32), may_be_zero
        )
        return out.convert(wide, type_)
    rest = out.op("remf", type_, left, right)
    differs = out.op("xori", BOOL, out.test("olt", rest, 0), out.test("olt", right, 0))
    is_off = out.op("andi", BOOL, differs, out.test("une", rest, 0))
    if sign == "%":
        rest = out.op("select", type_, is_off, out.op("addf", type_, rest, right), rest)
        return out.op("math.copysign", type_, rest, right)
    # floor(left / right) would be wrong where the quotient rounds up to an integer.
    near = out.op("divf", type_, out.op("subf", type_, left, rest), right)
    near = out.op("select", type_, is_off, out.op("subf", type_, near, 1), near)
    floor = out.op("math.floor", type_, near)
    is_low = out.test("ogt", out.op("subf", type_, near, floor), 0.5)
    whole = out.op("select", type_, is_low, out.op("addf", type_, floor, 1), floor)
    quotient = out.op("divf", type_, left, right)
    whole = out.op("math.copysign", type_, whole, quotient)
    if not may_be_zero:
        return whole
    return out.op("select", type_, out.test("oeq", right, 0), quotient, whole)


def negate(out: TypedBuilder, operand: Any) -> Any:
    """Return `-operand`."""
    if is_number(operand):
        with np.errstate(over="ignore"):
            return -operand
    if type_of(operand).kind == Kind.FLOAT:
        if isinstance(operand, Lookup) and operand.element:
            return replace(operand, table=-operand.table)
        return out.op("negf", type_of(operand), operand)
    return binary(out, "-", 0, operand)


def invert(out: TypedBuilder, operand: Any) -> Any:
    """Return `~operand`."""
    if is_number(operand):
        return ~operand
    value = out.materialize(operand)
    if value.type.kind in (Kind.FLOAT, Kind.FIXED):
        raise TranslationError(f"'~' does not apply to {value.type}")
    return out.op("xori", value.type, value, -1)


def absolute(out: TypedBuilder, operand: Any) -> Any:
    """Return `abs(operand)`."""
    type_ = type_of(operand)
    if type_.kind == Kind.FLOAT:
        return out.op("math.absf", type_, operand)
    return extreme(out, "max", operand, negate(out, operand)) if type_.signed else operand


def extreme(out: TypedBuilder, kind: str, left: Any, right: Any) -> Any:
    """Return the `min` or the `max`. As in Python, the first wins unless the second beats it."""
    if is_number(left) and is_number(right):
        return min(left, right) if kind == "min" else max(left, right)
    type_ = settled(joint_type(left, right))
    forms = [x for x in (left, right) if isinstance(x, AffineForm)]
    if type_ in (index, int64) and forms and not out.ranges.may_overflow(*forms, is_moderate=True):
        parts: list[Any] = []
        for each in (left, right):
            is_nested = isinstance(each, Extremum) and each.kind == kind
            is_nested = is_nested and not (each.origin and out.ranges.may_overflow(each))
            parts += each.parts if is_nested else [out.affine(each)]
        if None not in parts:
            return Extremum(kind, tuple(parts))
    first, second = out.convert(left, type_), out.convert(right, type_)
    if type_.kind == Kind.FLOAT:
        beats = out.test("olt" if kind == "min" else "ogt", second, first)
        return out.op("select", type_, beats, second, first)
    return out.op(f"{kind}{'si' if type_.signed else 'ui'}", type_, first, second)


def float_function(out: TypedBuilder, name: str, operands: list[Any]) -> TypedValue:
    """Apply the op `name` to one or two operands, in their common float type."""
    type_ = common_type(operands[0], operands[-1])
    if type_.kind != Kind.FLOAT:
        type_ = WEAK_FLOAT if settled(type_) == index else float64
    return out.op(name, type_, *(out.convert(each, type_) for each in operands))


def to_integer(out: TypedBuilder, name: str, operand: Any) -> Any:
    """Round as the op `math.<name>` does, to an index or, if that is too small, a wider type."""
    type_ = type_of(operand)
    if type_.kind == Kind.FLOAT:
        rounded = operand if name == "trunc" else float_function(out, f"math.{name}", [operand])
        return out.convert(rounded, index)
    low, high = out.ranges.span(operand)
    is_small = type_ == index or fits((low, high), index)
    whole = index if is_small else Int(max(~low, high).bit_length() + 1)
    if type_.kind != Kind.FIXED or name == "trunc":
        return (out.form(operand) if is_small else None) or out.convert(operand, whole)
    if name == "floor":
        return out.convert(binary(out, "//", operand, 1), whole)
    if name == "ceil":
        return out.convert(negate(out, binary(out, "//", negate(out, operand), 1)), whole)
    raised = binary(out, "+", operand, 0.5)
    nearest = out.convert(binary(out, "//", raised, 1), whole)
    is_tie = out.test("eq", binary(out, "%", raised, 1), 0)
    return out.op("select", whole, is_tie, out.op("andi", whole, nearest, -2), nearest)
