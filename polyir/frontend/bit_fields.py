"""Reads and replaces adjacent bits of a number, and takes its bits for another type's."""

from __future__ import annotations

from typing import Any

from polyir.frontend.builder import TypedBuilder
from polyir.frontend.errors import TranslationError
from polyir.frontend.types import Kind, ScalarType, UInt
from polyir.frontend.values import TypedValue, is_number


def reinterpreted(out: TypedBuilder, value: TypedValue, type_: ScalarType) -> TypedValue:
    """Return the same bits under another type, which must have their width."""
    if value.type.width != type_.width:
        raise TranslationError(
            f"this takes a number of {value.type.width} bits for one of {type_.width}"
        )
    if (value.type.kind == Kind.FLOAT) != (type_.kind == Kind.FLOAT):
        return out.op("bitcast", type_, value)
    return value if value.type == type_ else value.viewed_as(type_)


def field_of(out: TypedBuilder, whole: TypedValue, low: Any, length: int) -> TypedValue:
    """Return `length` bits of a number from bit `low` on, as an unsigned number."""
    plain = whole.viewed_as(UInt(whole.type.width))
    return out.convert(_shifted(out, "shrui", plain, low), UInt(length))


def with_field(
    out: TypedBuilder, whole: TypedValue, low: Any, length: int, field: TypedValue
) -> TypedValue:
    """Return the bits of a number, with an unsigned `field` of `length` bits from bit `low` on."""
    type_, ones = UInt(whole.type.width), (1 << length) - 1
    field = out.convert(field, type_)
    if is_number(low):
        others = out.convert(~(ones << int(low)), type_)
    else:
        others = out.op("xori", type_, _shifted(out, "shli", out.convert(ones, type_), low), -1)
    kept = out.op("andi", type_, whole.viewed_as(type_), others)
    return out.op("ori", type_, kept, _shifted(out, "shli", field, low))


def _shifted(out: TypedBuilder, name: str, value: TypedValue, count: Any) -> TypedValue:
    if is_number(count) and not count:
        return value
    return out.op(name, value.type, value, out.convert(count, value.type))
