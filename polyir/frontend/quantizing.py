"""Converts to fixed point by the rounding and overflow modes of `ap_fixed`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from polyir.frontend.promotion import covering
from polyir.frontend.types import BIASES, Kind, ScalarType, bits_of, float64
from polyir.frontend.values import TypedValue

if TYPE_CHECKING:
    from polyir.frontend.builder import TypedBuilder


def quantized(out: TypedBuilder, value: TypedValue, type_: ScalarType) -> TypedValue:
    """Round a number and bring it into range, as the modes of `type_` say."""
    if value.type.kind == Kind.FLOAT:
        value = _from_float(out, value, type_, type_.overflow != "AP_WRAP")
    value = rounded(out, value, type_.fraction, type_.rounding)
    wide, plain = covering(value.type, type_), type_._without_modes()
    if type_.overflow == "AP_WRAP" or (wide == plain and type_.overflow != "AP_SAT_SYM"):
        return out.convert(value, plain).viewed_as(type_)
    value, (least, most) = out.convert(value, wide).viewed_as(bits_of(wide)), type_._limits()
    ending = "si" if wide.signed else "ui"
    held = out.op(
        "min" + ending, value.type, out.op("max" + ending, value.type, value, least), most
    )
    if type_.overflow == "AP_SAT_ZERO":
        held = out.op("select", value.type, out.test("eq", held, value), value, 0)
    return out.convert(held, bits_of(type_)).viewed_as(type_)


def _from_float(
    out: TypedBuilder, value: TypedValue, type_: ScalarType, is_capped: bool
) -> TypedValue:
    """Return a fixed-point number that rounds as the float does: its last bit tells of the rest."""
    value = out.op("mulf", float64, out.convert(value, float64), 2.0 ** (type_.fraction + 1))
    if is_capped:
        for name, sign in (("maxnumf", -1), ("minnumf", 1)):
            value = out.op(name, float64, value, sign * 2.0 ** (type_.width + 2))
    whole = out.op("math.floor", float64, value)
    wide = ScalarType(Kind.FIXED, max(type_.width + 5, 64), True, type_.fraction + 2)
    halves = out.op("shli", bits_of(wide), out.op("fptosi", bits_of(wide), whole), 1)
    rest = out.convert(out.test("une", whole, value), bits_of(wide))
    return out.op("ori", bits_of(wide), halves, rest).viewed_as(wide)


def rounded(out: TypedBuilder, value: TypedValue, fraction: int, mode: str) -> TypedValue:
    """Add just so much that cutting off the low bits rounds as the mode says."""
    cut = value.type.fraction - fraction
    if cut <= 0:
        return value
    wide = ScalarType(Kind.INT, max(value.type.width, cut) + 2)
    number, half = out.convert(value.viewed_as(bits_of(value.type)), wide), 1 << cut - 1
    bias: TypedValue | int
    if mode == "AP_RND_CONV":
        is_odd = out.op("andi", wide, out.op("shrsi", wide, number, cut), 1)
        bias = out.op("addi", wide, is_odd, half - 1)
    else:
        if_negative, bias = (halves * half + units for halves, units in BIASES[mode])
        if if_negative != bias:
            bias = out.op("select", wide, out.test("slt", number, 0), if_negative, bias)
    result = out.op("shrsi", wide, out.op("addi", wide, number, bias) if bias else number, cut)
    return result.viewed_as(ScalarType(Kind.FIXED, wide.width, True, fraction))
