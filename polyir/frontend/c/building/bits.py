"""The arithmetic of `ap_int` and `ap_fixed`, whose results never overflow, and their bit ranges."""

from __future__ import annotations

from dataclasses import replace

from polyir.dialects.directives.c_types import CFormat
from polyir.frontend.arithmetic import WRAPPING, shift, widened
from polyir.frontend.bit_fields import field_of, with_field
from polyir.frontend.c.building import arithmetic
from polyir.frontend.c.building.arithmetic import CBuilder, exact_flags, known
from polyir.frontend.c.building.places import BitSlice
from polyir.frontend.errors import TranslationError
from polyir.frontend.promotion import BOOL, covering
from polyir.frontend.quantizing import quantized, rounded
from polyir.frontend.types import Kind, ScalarType, UInt, bits_of, float64
from polyir.frontend.values import TypedValue

_INT_WIDTH = 32
_MIXED_DIVISION = "Xilinx's headers do not divide a negative and an unsigned number exactly"


def whole_part(type_: ScalarType) -> ScalarType:
    """Return the type of the bits before the point."""
    return ScalarType(Kind.INT, max(type_.width - type_.fraction, 1), type_.signed)


def _plain(value: TypedValue) -> TypedValue:
    return value.viewed_as(UInt(value.type.width))


def reversed_bits(out: CBuilder, value: TypedValue) -> TypedValue:
    """Return the bits of a number in the opposite order."""
    type_, value = UInt(value.type.width), _plain(value)
    total = out.convert(0, type_)
    for position in range(type_.width):
        bit = out.op("andi", type_, out.op("shrui", type_, value, position), 1)
        total = out.op("ori", type_, total, out.op("shli", type_, bit, type_.width - 1 - position))
    return total


def extracted(out: CBuilder, whole: TypedValue, part: BitSlice) -> TypedValue:
    """Return some bits of a number, as an unsigned one."""
    found = field_of(out, whole, part.low, part.length)
    return reversed_bits(out, found) if part.is_reversed else found


def inserted(out: CBuilder, whole: TypedValue, part: BitSlice, value: TypedValue) -> TypedValue:
    """Return a number with some of its bits replaced."""
    value = reversed_bits(out, value) if part.is_reversed else value
    return with_field(out, whole, part.low, part.length, value)


def joined(out: CBuilder, high: TypedValue, low: TypedValue) -> TypedValue:
    """Return the bits of two numbers, side by side."""
    type_ = UInt(high.type.width + low.type.width)
    shifted = out.op("shli", type_, out.convert(_plain(high), type_), low.type.width)
    return out.op("ori", type_, shifted, out.convert(_plain(low), type_))


def _both(left: TypedValue, right: TypedValue) -> ScalarType:
    is_fixed = Kind.FIXED in (left.type.kind, right.type.kind)
    return covering(left.type, right.type, Kind.FIXED if is_fixed else Kind.INT)


def binary(out: CBuilder, sign: str, left: TypedValue, right: TypedValue) -> TypedValue:
    """Return `left sign right`, in a type that holds it. A quotient keeps the left's fraction."""
    if sign in ("<<", ">>"):
        return _shifted(out, sign, left, right)
    for type_ in [each.type for each in (left, right) if each.type.kind == Kind.FLOAT]:
        return arithmetic.binary(out, sign, out.convert(left, type_), out.convert(right, type_))
    type_ = _both(left, right)
    if sign == "*":
        fraction = left.type.fraction + right.type.fraction
        type_ = replace(type_, width=left.type.width + right.type.width, fraction=fraction)
        operands = [widened(out, each, type_) for each in (left, right)]
        return out.op("muli", type_, *operands, flags=exact_flags(type_))
    if sign in WRAPPING:
        type_ = replace(type_, width=type_.width + 1, signed=type_.signed or sign == "-")
        operands = [out.convert(each, type_) for each in (left, right)]
        return out.op(WRAPPING[sign], type_, *operands, flags=exact_flags(type_))
    if sign in ("/", "%"):
        width = max(left.type.width + right.type.fraction, right.type.width) + type_.signed
        type_ = replace(type_, width=width, fraction=left.type.fraction)
        scaled = replace(type_, fraction=type_.fraction + right.type.fraction)
        operands = [out.convert(left, scaled), widened(out, right, type_)]
        plain, other = (right, left) if left.type.signed else (left, right)
        if type_.kind == Kind.INT and other.type.signed and not plain.type.signed:
            if plain.type.width > other.type.width or (sign == "%" and other is right):
                out.require(out.test("sge", other, 0), _MIXED_DIVISION)
        return arithmetic.binary(out, sign, *[each.viewed_as(type_) for each in operands])
    return arithmetic.binary(out, sign, out.convert(left, type_), out.convert(right, type_))


def _shifted(out: CBuilder, sign: str, value: TypedValue, amount: TypedValue) -> TypedValue:
    """A shift keeps its type. By a negative amount, it goes the other way."""
    if amount.type.kind in (Kind.FLOAT, Kind.FIXED):
        raise TranslationError("polyir shifts only by an integer")
    opposite, width = {"<<": ">>", ">>": "<<"}[sign], value.type.width
    if (count := known(amount)) is not None:
        return shift(out, sign if count >= 0 else opposite, value, abs(count))
    wide = replace(bits_of(value.type), width=max(width, amount.type.width, 2))
    whole, count = (
        out.convert(value.viewed_as(bits_of(value.type)), wide),
        out.convert(amount, wide),
    )
    result = shift(out, sign, whole, count)
    if amount.type.signed:
        back = shift(out, opposite, whole, out.op("subi", wide, 0, count))
        result = out.op("select", wide, out.test("slt", amount, 0), back, result)
    return out.convert(result, bits_of(value.type)).viewed_as(value.type)


def compare(out: CBuilder, sign: str, left: TypedValue, right: TypedValue) -> TypedValue:
    """Return `left sign right`. As in C, a wide unsigned number makes the other one unsigned."""
    if Kind.FLOAT in (left.type.kind, right.type.kind):
        return arithmetic.compare(
            out, sign, out.convert(left, float64), out.convert(right, float64)
        )
    type_ = _both(left, right)
    if left.type.signed != right.type.signed:
        plain = right.type if left.type.signed else left.type
        width = max(each.type.width - each.type.fraction for each in (left, right)) + type_.fraction
        if width >= _INT_WIDTH and plain.width - plain.fraction + type_.fraction == width:
            type_ = replace(type_, signed=False, width=width + (sign not in ("==", "!=")))
    return arithmetic.compare(out, sign, out.convert(left, type_), out.convert(right, type_))


def assigned(out: CBuilder, value: TypedValue, type_: ScalarType, how: CFormat) -> TypedValue:
    """Convert as an assignment does, which for `ap_fixed` may round and saturate."""
    source = value.type
    if type_.kind == Kind.INT and source.signed and source.fraction >= source.width:
        # Without a bit before the point, Xilinx's headers round down.
        value = rounded(out, value, 0, "AP_TRN")
    moded = replace(type_, rounding=how.rounding, overflow=how.overflow)
    return (
        quantized(out, value, moded).viewed_as(type_)
        if moded != type_
        else out.convert(value, type_)
    )


def reduced(out: CBuilder, name: str, value: TypedValue) -> TypedValue:
    """Return the `and`, `or`, `xor`, `nand`, `nor` or `xnor` of all the bits of a number."""
    value = _plain(value)
    if name in ("xor", "xnor"):
        found = out.convert(out.op("math.ctpop", value.type, value), UInt(1)).viewed_as(BOOL)
    else:
        found = out.test("eq", value, -1) if name.endswith("and") else out.test("ne", value, 0)
    return out.negated(found) if name in ("nand", "nor", "xnor") else found
