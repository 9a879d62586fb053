"""The bits and slices of an integer. A position outside it, or `hi` below `lo`, gives poison."""

from __future__ import annotations

from typing import Final

from polyir.dialects.arith.ops import constant_value
from polyir.dialects.hcl.lowering import (
    EXACT,
    NO_UNSIGNED_WRAP,
    Lowering,
    Recipe,
    define_lowered,
    require_kinds,
)
from polyir.dialects.syntax.forms import Form
from polyir.ir.core import OpDefinition, Value
from polyir.ir.types import INDEX_KIND, INTEGER


def _known_span(b: Lowering, high: Value, low: Value) -> tuple[int, int] | None:
    """Return the lowest position and the length of a slice, if they are constant and valid."""
    last, first = [constant_value(b.op.operands[b.inputs.index(each)]) for each in (high, low)]
    if first is None or last is None or not 0 <= first <= last < b.inputs[0].type.width:
        return None
    return first, last - first + 1


def _position(b: Lowering, index: Value) -> Value:
    """Return an index in the integer's type. A shift by it is poison if it is out of range."""
    return b.add("index_castui", index, to=b.inputs[0].type, attributes=EXACT)


def _mask(b: Lowering, high: Value, low: Value) -> tuple[Value, Value]:
    """Return the integer that has the bits from `low` to `high` set, and the lowest position."""
    type_, first = b.inputs[0].type, _position(b, low)
    ones = b.constant(1, type_)
    if high is not low:
        span = b.add("subi", _position(b, high), first, attributes=NO_UNSIGNED_WRAP)
        spare = b.add("subi", b.constant(type_.width - 1, type_), span)
        ones = b.add("shrui", b.constant(-1, type_), spare)
    return b.add("shli", ones, first, attributes=NO_UNSIGNED_WRAP), first


def _get_slice(b: Lowering, value: Value, high: Value, low: Value) -> Value:
    width, known = b.op.results[0].type.width, _known_span(b, high, low)
    if known is not None:
        bits = b.scaled(value, -known[0], width)
        return b.by("andi", bits, (1 << known[1]) - 1) if known[1] < width else bits
    if high is low:
        return b.resized(b.add("shrui", value, _position(b, low)), width)
    mask, first = _mask(b, high, low)
    return b.resized(b.add("shrui", b.add("andi", value, mask), first), width)


def _set_slice(b: Lowering, value: Value, high: Value, low: Value, part: Value) -> Value:
    width, known = value.type.width, _known_span(b, high, low)
    if known is not None:
        ones = (1 << known[1]) - 1 << known[0]
        mask, others = b.constant(ones, value.type), b.constant(~ones, value.type)
        placed = b.scaled(part, known[0], width)
    else:
        mask, first = _mask(b, high, low)
        others, placed = b.by("xori", mask, -1), b.add("shli", b.resized(part, width), first)
    return b.add("ori", b.add("andi", value, others), b.add("andi", placed, mask))


def _reversed(b: Lowering, value: Value) -> Value:
    """Swap the halves of ever smaller groups, in a width that is a power of two."""
    width = value.type.width
    size = whole = 1 << (width - 1).bit_length()
    value = b.resized(value, whole)
    while size := size // 2:
        lower = ((1 << whole) - 1) // ((1 << size) + 1)
        up = b.by("shli", b.by("andi", value, lower), size)
        value = b.add("ori", up, b.by("andi", b.by("shrui", value, size), lower))
    return b.scaled(value, width - whole, width)


def _define(name: str, items: str, result: str, recipe: Recipe) -> list[OpDefinition]:
    operands = [word for word in items.split() if word.startswith("%")]
    kinds = [INDEX_KIND if word == "%index" else INTEGER for word in (*operands, result)]
    return define_lowered(name, Form(items, result), lambda op: require_kinds(op, *kinds), recipe)


DEFINITIONS: Final[list[OpDefinition]] = [
    *_define(
        "get_bit", "( %T : T , %index ) {} -> i1", "i1", lambda b, x, at: _get_slice(b, x, at, at)
    ),
    *_define(
        "set_bit",
        "( %T : T , %index , %i1 : i1 ) {} -> T",
        "T",
        lambda b, x, at, bit: _set_slice(b, x, at, at, bit),
    ),
    *_define("get_slice", "( %T : T , %index , %index ) {} -> U", "U", _get_slice),
    *_define("set_slice", "( %T : T , %index , %index , %U : U ) {} -> T", "T", _set_slice),
    *_define("bit_reverse", "( %T : T ) {}", "T", _reversed),
]
