"""Binary floating-point formats, on Python's floats."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable

from polyir.ir.types import Type

# The bits of the exponent and of the fraction.
_LAYOUTS = {
    "f64": (11, 52), "f32": (8, 23), "f16": (5, 10), "bf16": (8, 7), "tf32": (8, 10),
    "f8E5M2": (5, 2), "f8E4M3": (4, 3), "f8E3M4": (3, 4),
}  # fmt: skip
_SINGLE = struct.Struct("f")


class StoredNaN(float):
    """A NaN whose bits are known. Arithmetic on it gives a plain NaN, whose bits are not."""

    bits: int


class FloatFormat:
    """An IEEE-like format of floats, whose values are held as Python floats."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.exponent_bits, self.fraction_bits = _LAYOUTS[name]
        self.width = 1 + self.exponent_bits + self.fraction_bits
        self._bias = (1 << (self.exponent_bits - 1)) - 1
        self._infinity = ((1 << self.exponent_bits) - 1) << self.fraction_bits
        self._largest = self.from_bits(self._infinity - 1)
        self.round: Callable[[float], float] = _round_single if name == "f32" else self._round

    def _round(self, value: float) -> float:
        """Round to the nearest, and ties to even."""
        if self.width == 64 or not value or not math.isfinite(value):
            return value + 0.0 if value else value
        unit = max(math.frexp(value)[1] - 1, 1 - self._bias) - self.fraction_bits
        size = math.ldexp(round(math.ldexp(min(abs(value), 1e300), -unit)), min(unit, 900))
        too_large = size > self._largest or unit > self._bias
        return math.copysign(math.inf if too_large else size, value)

    def from_integer(self, value: int) -> float:
        """Return the nearest float. Going through a double would round twice."""
        excess = max(abs(value).bit_length() - self.fraction_bits - 1, 0)
        whole, rest = divmod(abs(value), 1 << excess)
        whole += 2 * rest + (whole & 1) > 1 << excess
        size = math.inf if (whole << excess).bit_length() > 1024 else float(whole << excess)
        return self.round(-size if value < 0 else size)

    def from_bits(self, bits: int) -> float:
        """Return the float that has these bits."""
        bits &= (1 << self.width) - 1
        negative, size = divmod(bits, 1 << (self.width - 1))
        if size > self._infinity:
            stored = StoredNaN(math.copysign(math.nan, -negative))
            stored.bits = bits
            return stored
        exponent, fraction = divmod(size, 1 << self.fraction_bits)
        fraction += (1 << self.fraction_bits) * bool(exponent)
        unit = max(exponent, 1) - self._bias - self.fraction_bits
        value = math.inf if size == self._infinity else math.ldexp(fraction, unit)
        return -value if negative else value

    def to_bits(self, value: float) -> int:
        """Return the bits of a float of this format."""
        if isinstance(value, StoredNaN):
            return value.bits
        if math.isnan(value):
            return self._infinity | 1 << (self.fraction_bits - 1)
        sign = (math.copysign(1, value) < 0) << (self.width - 1)
        if not value or math.isinf(value):
            return sign | (self._infinity if value else 0)
        exponent = max(math.frexp(value)[1] - 1, 1 - self._bias)
        fraction = int(math.ldexp(abs(value), self.fraction_bits - exponent))
        return sign | ((exponent + self._bias - 1) << self.fraction_bits) + fraction

    def with_sign(self, value: float, negative: bool) -> float:
        """Return a float with another sign bit, and all other bits kept."""
        if isinstance(value, StoredNaN):
            sign = 1 << (self.width - 1)
            return self.from_bits(value.bits & ~sign | sign * negative)
        return math.copysign(value, -1 if negative else 1)


def _round_single(value: float) -> float:
    try:
        rounded: float = _SINGLE.unpack(_SINGLE.pack(value))[0]
    except OverflowError:
        return math.copysign(math.inf, value)
    return rounded


_formats: dict[str, FloatFormat] = {}


def format_of(type_: Type) -> FloatFormat | None:
    """Return the format of a float type, unless it is wider than 64 bits or unlike IEEE's."""
    if type_.key in _LAYOUTS and type_.key not in _formats:
        _formats[type_.key] = FloatFormat(type_.key)
    return _formats.get(type_.key)
