"""C++'s number types, with their literals and the casts between them.

Every result is cast to its own type before it is used. So it makes no difference that Vitis's
`ap_int` widens a result where our stand-in wraps it.
"""

from __future__ import annotations

import math
import re
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from polyir.ir.encoded import fixed_format
from polyir.ir.floats import format_of
from polyir.ir.literals import decimal_text, signed, to_bits, write_number
from polyir.ir.types import FIXED, FLOAT, INDEX_KIND, INTEGER, STRUCT, Type, builtin_type

MAX_WIDTH = 1024  # This is the limit of `ap_int`.
MAX_C_WIDTH = 128  # This is that of `__int128`.
_BATCH = 2048  # The work on so many numbers stays in the processor's cache.
_LEAST_NORMAL = 2.0**-126  # This is that of a `float`.
_FLOATS = {16: "half", 32: "float", 64: "double"}


class CannotEmitError(Exception):
    """An op has no C++. `placed_at` turns this into a ParseError at the op's place."""


class Number(NamedTuple):
    """A C++ number type. `str()` spells it. One with a `fraction` is fixed-point."""

    width: int
    unsigned: bool = False
    is_float: bool = False
    fraction: int | None = None
    is_bf16: bool = False  # C++ has no such float, so a `uint16_t` holds its bits.
    spelling: str = ""  # A C signature has this other type for it, such as `char` or `ap_int<8>`.

    def __str__(self) -> str:
        if self.spelling:
            return self.spelling
        if self.is_float:
            return "uint16_t" if self.is_bf16 else _FLOATS[self.width]
        if self.fraction is not None:
            return f"ap_{'u' * self.unsigned}fixed<{self.width}, {self.width - self.fraction}>"
        if self.width == 1:
            return "bool"
        sign = "u" if self.unsigned else ""
        return f"ap_{sign}int<{self.width}>" if self.is_ap_int else f"{sign}int{self.width}_t"

    @property
    def is_ap_int(self) -> bool:
        """Return whether it is an integer of a width for which C++ has no type of its own."""
        is_odd = self.width not in (1, 8, 16, 32, 64) or self.spelling.startswith("ap_")
        return is_odd and not (self.is_float or self.is_fixed)

    @property
    def is_fixed(self) -> bool:
        """Return whether it is an `ap_fixed` or an `ap_ufixed`."""
        return self.fraction is not None

    @property
    def plain(self) -> Number:
        """Return the integer type that holds the bits of a fixed-point or a respelled one."""
        is_other = self.is_fixed or self.spelling
        return Number(self.width, self.unsigned or self.width == 1) if is_other else self

    def container(self) -> Number:
        """Return the narrowest integer type of C that holds this one."""
        return Number(max(1 << (self.width - 1).bit_length(), 8), self.unsigned)

    def ir_type(self) -> Type:
        """Return the signless MLIR type of the same kind and width."""
        kind, letter = (FLOAT, "bf" if self.is_bf16 else "f") if self.is_float else (INTEGER, "i")
        return Type(kind, f"{letter}{self.width}", self.width)


BOOL, INT, LONG = Number(1, True), Number(32), Number(64)
SINGLE, DOUBLE = Number(32, is_float=True), Number(64, is_float=True)


@dataclass(frozen=True, eq=False)
class Scalar:
    """A C++ expression that needs no parentheses as an operand. `known` is a literal's value."""

    code: str
    number: Number
    known: int | float | None = None


def number_of_type(type_: Type, unsigned: bool = False) -> Number:
    """Return the C++ type for a scalar MLIR type."""
    type_ = builtin_type(type_)
    if type_.key in ("bf16", "f16", "f32", "f64"):
        return Number(type_.width, is_float=True, is_bf16=type_.key == "bf16")
    if type_.kind == FIXED:
        width, fraction, unsigned = fixed_format(type_)
        return Number(width, unsigned, fraction=fraction)
    if not type_.kind & (INTEGER | INDEX_KIND | STRUCT) or not 0 < type_.width <= MAX_WIDTH:
        raise CannotEmitError(f"HLS C++ has no type for {type_}")
    return Number(type_.width, unsigned or type_.key.startswith("u") or type_.width == 1)


def literal(value: int | float, number: Number) -> Scalar:
    """Return the literal for `value`. An integer, or the bits of a fixed-point number, wrap."""
    if number.is_float:
        return Scalar(_float_code(value, number), number, value)
    bits = int(value) % (1 << number.width)
    value = bits if number.unsigned else signed(bits, number.width)
    return Scalar((_fixed_code if number.is_fixed else _integer_code)(value, number), number, value)


def literal_codes(values: Sequence[int | float], number: Number) -> list[str]:
    """Return the code of each value's `literal`. A table of weights may have millions."""
    if not number.is_float:
        known = {value: literal(value, number).code for value in set(values)}
        return [known[value] for value in values]
    codes: list[str] = []
    for batch in [values[start : start + _BATCH] for start in range(0, len(values), _BATCH)]:
        plain = _plain_float_codes(batch, number.width == 32) if number.width > 16 else {}
        codes += [plain.get(value) or _float_code(value, number) for value in batch]
    return codes


def _plain_float_codes(values: Sequence[float], is_single: bool) -> dict[float, str]:
    """Return `_float_code` of the normal numbers, but for those that lie beside a tie.

    A `float` keeps any six digits, so fewer than six never give another decimal than six do.
    """
    left = [each for each in set(values) if _LEAST_NORMAL <= abs(each) < math.inf]
    codes: dict[float, str] = {}
    for spec in (".5e", ".6e", ".7e", ".8e") if is_single else (".14e", ".15e", ".16e"):
        tried = [float(format(each, spec)) for each in left]
        rounded = array("f" if is_single else "d", tried)
        found = [(v, each) for v, each, back in zip(left, tried, rounded, strict=True) if back == v]
        left = [value for value, back in zip(left, rounded, strict=True) if back != value]
        for side in (-math.inf, math.inf) if is_single else ():
            beside = array("f", [math.nextafter(each, side) for _, each in found])
            found = [pair for pair, back in zip(found, beside, strict=True) if back == pair[0]]
        codes |= {value: decimal_text(each) + "f" * is_single for value, each in found}
    return codes


def _fixed_code(bits: int, number: Number) -> str:
    if bits.bit_length() > 53:  # No double holds it.
        return f"polyir_from_bits<{number}>({_integer_code(bits, number.plain)})"
    return f"{number}({math.ldexp(bits, -(number.fraction or 0))!r})"


def digits(value: int) -> str:
    """Return the C++ spelling of a signed or unsigned integer of 64 bits."""
    return "INT64_MIN" if value == -(1 << 63) else f"{value}{'u' if value >= 1 << 63 else ''}"


def _integer_code(value: int, number: Number) -> str:
    if number.width == 1 and not number.is_ap_int:
        return "true" if value else "false"
    if not number.is_ap_int:
        is_plain = number.width < 32 or not number.unsigned
        return digits(value) if is_plain else f"{value}u"
    if -(1 << 63) <= value < 1 << 64:
        return f"{number}({digits(value)})"
    high = _integer_code(value >> 64, number)
    return f"{number}({number}({high} << 64) | {number}({value % (1 << 64)}u))"


def _float_code(value: float, number: Number) -> str:
    type_ = number.ir_type()
    if number.is_bf16:
        return f"{to_bits(value, type_):#06x}"
    if math.isnan(value):
        bits = to_bits(value, type_)
        return f"polyir::bit_cast<{number}, uint{number.width}_t>({bits:#x}u)"
    if math.isinf(value):
        return f"({number}){'-' if value < 0 else ''}INFINITY"
    if number.width == 16:
        return f"(half){_float_code(value, SINGLE)}"
    text, floats = write_number(value, type_), format_of(type_)
    if number.width == 64 or floats is None:
        return text
    # C++ rounds the digits once and MLIR twice, which can differ right beside a tie.
    around = [math.nextafter(float(text), side) for side in (-math.inf, math.inf)]
    is_safe = all(floats.round(each) == value for each in around)
    return (text if is_safe else f"{value:.8e}") + "f"


def converted(code: str, number: Number) -> str:
    """Return any expression under C++'s own conversion to `number`; a `float` to a bf16."""
    if number.is_bf16:
        return f"polyir::to_bf16({code})"
    if number.is_ap_int or number.is_fixed:
        return f"{number}({code})"
    return f"({number}){code}" if re.fullmatch(r"[\w.]+", code) else f"({number})({code})"


def cast(value: Scalar, number: Number) -> Scalar:
    """Convert a float to a float, or an integer to an integer with the same low bits.

    A fixed-point number counts as the integer that has its bits.
    """
    if value.number == number:
        return value
    if value.known is not None and not number.is_float:
        return literal(value.known, number)
    code = value.code
    if value.number.is_bf16:
        return cast(Scalar(f"polyir::from_bf16({code})", SINGLE), number)
    if number.is_bf16:
        code = f"polyir::odd_float({code})" if value.number == DOUBLE else cast(value, SINGLE).code
        return Scalar(converted(code, number), number)
    if number.is_fixed:
        return Scalar(f"polyir_from_bits<{number}>({cast(value, number.plain).code})", number)
    if value.number.is_fixed and value.number.width in (8, 16, 32, 64):
        plain = value.number.plain
        return cast(Scalar(f"polyir_bits<{plain}>({code})", plain), number)
    if value.number.is_fixed:
        code = f"ap_{'u' * value.number.unsigned}int<{value.number.width}>({code}.range())"
        if number.is_ap_int and number == value.number.plain:
            return Scalar(code, number)
    if (value.number.is_ap_int or value.number.is_fixed) and not number.is_ap_int:
        code += ".to_int64()"
    if number.width == 1:
        return Scalar(f"(({code} & 1) != 0)", number)
    return Scalar(f"{number}({code})" if number.is_ap_int else f"({number}){code}", number)
