"""HeteroCL's and Allo's fixed-point and struct types, whose values are held as plain bits.

A value is the signed integer with the type's `width` bits, as that of an `iN` is. A fixed-point
number is those bits over 2 to the power of its fraction. A struct has its first field lowest.
"""

from __future__ import annotations

import math
import re
from typing import Any, Final, NamedTuple

from polyir.ir.floats import format_of
from polyir.ir.types import FIXED, INDEX_KIND, INTEGER, OPAQUE, STRUCT, Type

FLOAT_DIGITS: Final = 53
STRUCT_NAMES: Final = ("!hcl.struct", "!allo.struct")
_FIXED: Final = re.compile(r"(!(?:hcl|allo)\.U?Fixed)<\s*([0-9]{1,4})\s*,\s*([0-9]{1,4})\s*>")
MAX_FIXED_BITS: Final = 1000  # An f64 then has the range for every value and every scale.


class FixedFormat(NamedTuple):
    """A fixed-point type: `fraction` of its `width` bits follow the point."""

    width: int
    fraction: int
    unsigned: bool

    def steps(self, bits: int) -> int:
        """Return the multiple of its least step that these bits stand for."""
        half = 0 if self.unsigned else 1 << self.width >> 1
        return ((bits + half) & ((1 << self.width) - 1)) - half

    def decoded(self, bits: int) -> Any:
        """Return the number that has these bits: a float, or a Fraction if that has too few."""
        if self.width <= FLOAT_DIGITS:
            return math.ldexp(self.steps(bits), -self.fraction)
        from fractions import Fraction

        return Fraction(self.steps(bits), 1 << self.fraction)


def dialect_type(text: str) -> Type:
    """Return the type that `!dialect.name<...>` spells: a fixed-point one, or an opaque one."""
    found = _FIXED.fullmatch(text)
    if found is None or not 0 < int(found[2]) <= MAX_FIXED_BITS or int(found[3]) > MAX_FIXED_BITS:
        return Type(OPAQUE, text)
    return Type(FIXED, f"{found[1]}<{int(found[2])}, {int(found[3])}>", int(found[2]))


def fixed_format(type_: Type) -> FixedFormat:
    """Return the format of a type of the kind FIXED."""
    found = _FIXED.fullmatch(type_.key)
    assert found is not None
    return FixedFormat(type_.width, int(found[3]), found[1].endswith("UFixed"))


def struct_type(name: str, fields: tuple[Type, ...]) -> Type:
    """Return the struct that has these fields as its `inputs`. It is opaque unless all are bits."""
    text = f"{name}<{', '.join([field.key for field in fields])}>"
    if not fields or not all(has_bits(field) and field.width > 0 for field in fields):
        return Type(OPAQUE, text)
    made = Type(STRUCT, text, sum([field.width for field in fields]))
    made.inputs = fields
    return made


def has_bits(type_: Type) -> bool:
    """Return whether a type's values are numbers, or are held as their bits."""
    return (
        bool(type_.kind & (INTEGER | INDEX_KIND | FIXED | STRUCT)) or format_of(type_) is not None
    )
