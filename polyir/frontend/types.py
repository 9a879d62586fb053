"""The types that annotate a kernel: `float32`, `UInt(12)`, `Fixed(16, 8)[4, 8]`."""

from __future__ import annotations

import math
import numbers
from dataclasses import dataclass, replace
from enum import StrEnum
from fractions import Fraction
from typing import Any

from polyir.dialects.directives.c_types import OVERFLOWS, ROUNDINGS
from polyir.ir.types import FLOAT, INDEX, INTEGER, MEMREF, Type, shaped
from polyir.support.errors import ArgumentTypeError, ArgumentValueError

_WIDEST = 4096
# Each of ap_fixed's rounding modes adds so many halves of a step, and so many of the least units,
# and then cuts the number short: first if it is negative, and then if it is not.
BIASES = {
    "AP_TRN": ((0, 0), (0, 0)),
    "AP_TRN_ZERO": ((2, -1), (0, 0)),
    "AP_RND": ((1, 0), (1, 0)),
    "AP_RND_ZERO": ((1, 0), (1, -1)),
    "AP_RND_MIN_INF": ((1, -1), (1, -1)),
    "AP_RND_INF": ((1, -1), (1, 0)),
}


class Kind(StrEnum):
    """A family of scalar types."""

    FLOAT = "float"
    INT = "int"
    FIXED = "fixed"
    INDEX = "index"
    BOOL = "bool"


@dataclass(frozen=True, repr=False)
class ScalarType:
    """A type of number. Subscript it for an array's type, and call it to convert a number."""

    kind: Kind
    width: int
    signed: bool = True
    fraction: int = 0
    # A weak type is that of a Python number, which adapts to the other operand.
    weak: bool = False
    # These say how a number is converted to fixed point, in the words of `ap_fixed`.
    rounding: str = "AP_TRN"
    overflow: str = "AP_WRAP"

    def __post_init__(self) -> None:
        if not 1 <= self.width <= _WIDEST:
            raise ArgumentValueError(f"a width is from 1 to {_WIDEST} bits, not {self.width}")
        if not 0 <= self.fraction <= _WIDEST:
            raise ArgumentValueError(f"a fraction is from 0 to {_WIDEST} bits, not {self.fraction}")
        for mode, modes in ((self.rounding, ROUNDINGS), (self.overflow, OVERFLOWS)):
            if mode not in modes:
                raise ArgumentValueError(f"the mode is one of {', '.join(modes)}, not {mode!r}")

    def __getitem__(self, shape: Any) -> ArrayType:
        sizes = shape if isinstance(shape, tuple) else (shape,)
        if not all(isinstance(size, numbers.Integral) and int(size) > 0 for size in sizes):
            raise ArgumentValueError(f"an array's sizes are positive integers, not {shape!r}")
        return ArrayType(self, tuple(int(size) for size in sizes))

    def __call__(self, number: Any) -> Any:
        """Return the number as a kernel would hold it: rounded, or truncated and wrapped."""
        if self.kind == Kind.FLOAT:
            import numpy as np

            with np.errstate(over="ignore"):
                return np.dtype(f"f{self.width // 8}").type(number)
        return self._decode(self._encode(number))

    def __repr__(self) -> str:
        if self.kind in (Kind.INDEX, Kind.BOOL):
            return str(self.kind)
        prefix = "" if self.signed else "U"
        if self.kind == Kind.FIXED:
            modes = f", rounding={self.rounding!r}" if self.rounding != "AP_TRN" else ""
            modes += f", overflow={self.overflow!r}" if self.overflow != "AP_WRAP" else ""
            return f"{prefix}Fixed({self.width}, {self.fraction}{modes})"
        if self.width in (8, 16, 32, 64):
            return f"{prefix.lower()}{self.kind}{self.width}"
        return f"{prefix}Int({self.width})"

    @property
    def ir_type(self) -> Type:
        """The MLIR type that represents it, which has neither sign nor fraction."""
        if self.kind == Kind.FLOAT:
            return Type(FLOAT, f"f{self.width}", self.width)
        return INDEX if self.kind == Kind.INDEX else Type(INTEGER, f"i{self.width}", self.width)

    def _has_modes(self) -> bool:
        return self.rounding != "AP_TRN" or self.overflow != "AP_WRAP"

    def _without_modes(self) -> ScalarType:
        return replace(self, rounding="AP_TRN", overflow="AP_WRAP")

    def _limits(self) -> tuple[int, int]:
        """Return the bits of the least and the greatest number that a conversion gives."""
        half = 1 << self.width >> 1 if self.signed else 0
        return (self.overflow == "AP_SAT_SYM" and self.signed) - half, (1 << self.width) - half - 1

    def _holds(self, integer: int) -> bool:
        return self._wrap(integer) == integer

    def _wrap(self, bits: int) -> int:
        half = 1 << self.width >> 1 if self.signed else 0
        return (bits + half) % (1 << self.width) - half

    def _encode(self, number: Any) -> int:
        """Return the integer that stands for a number."""
        if self.kind == Kind.BOOL:
            return int(bool(number))
        if self.kind != Kind.FIXED or isinstance(number, numbers.Integral):
            return self._fitted(int(number) << self.fraction)
        if self.overflow != "AP_WRAP" and math.isinf(number):
            return self._fitted(int(math.copysign(2, number)) << self.width)
        steps = Fraction(float(number)) * (1 << self.fraction)
        if self.rounding == "AP_RND_CONV":
            return self._fitted(round(steps))
        halves, units = BIASES[self.rounding][steps >= 0]
        bias = halves * steps.denominator + units
        return self._fitted((2 * steps.numerator + bias) // (2 * steps.denominator))

    def _fitted(self, steps: int) -> int:
        if self.overflow == "AP_WRAP":
            return self._wrap(steps)
        least, most = self._limits()
        held = min(max(steps, least), most)
        return 0 if self.overflow == "AP_SAT_ZERO" and held != steps else held

    def _decode(self, bits: int) -> int | float:
        value = self._wrap(bits)
        if self.kind == Kind.FIXED:
            return value / (1 << self.fraction)
        return bool(value) if self.kind == Kind.BOOL else value


@dataclass(frozen=True, repr=False)
class ArrayType:
    """The type of an array whose shape is known."""

    element: ScalarType
    shape: tuple[int, ...]

    def __repr__(self) -> str:
        return f"{self.element}[{', '.join(map(str, self.shape)) or '()'}]"

    @property
    def ir_type(self) -> Type:
        """The memref type that represents it."""
        return shaped(MEMREF, self.shape, self.element.ir_type)


def Int(width: int) -> ScalarType:
    """Return the type of a signed integer of `width` bits."""
    return ScalarType(Kind.INT, _bits(width))


def UInt(width: int) -> ScalarType:
    """Return the type of an unsigned integer of `width` bits."""
    return ScalarType(Kind.INT, _bits(width), False)


def Fixed(
    width: int, fraction: int, *, rounding: str = "AP_TRN", overflow: str = "AP_WRAP"
) -> ScalarType:
    """Return the signed type of `width` bits, of which `fraction` follow the point.

    A number is converted to it by the modes of `ap_fixed`, such as "AP_RND" and "AP_SAT".
    """
    return ScalarType(Kind.FIXED, _bits(width), True, _bits(fraction), False, rounding, overflow)


def UFixed(
    width: int, fraction: int, *, rounding: str = "AP_TRN", overflow: str = "AP_WRAP"
) -> ScalarType:
    """Return the unsigned type that is otherwise as `Fixed` gives it."""
    return replace(Fixed(width, fraction, rounding=rounding, overflow=overflow), signed=False)


def bits_of(type_: ScalarType) -> ScalarType:
    """Return the integer type that represents `type_`."""
    return ScalarType(Kind.INT, type_.width, type_.signed)


def _bits(count: Any) -> int:
    if not isinstance(count, numbers.Integral):
        raise ArgumentTypeError(f"a number of bits is an integer, not {count!r}")
    return int(count)


float16, float32, float64 = (ScalarType(Kind.FLOAT, width) for width in (16, 32, 64))
int8, int16, int32, int64 = (Int(width) for width in (8, 16, 32, 64))
uint8, uint16, uint32, uint64 = (UInt(width) for width in (8, 16, 32, 64))
index = ScalarType(Kind.INDEX, 64)
