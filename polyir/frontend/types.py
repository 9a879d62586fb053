"""The types that annotate a kernel: `float32`, `UInt(12)`, `Fixed(16, 8)[4, 8]`."""

from __future__ import annotations

import math
import numbers
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from typing import Any

from polyir.ir.types import FLOAT, INDEX, INTEGER, MEMREF, Type, shaped
from polyir.support.errors import ArgumentTypeError, ArgumentValueError

_WIDEST = 4096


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

    def __post_init__(self) -> None:
        if not 1 <= self.width <= _WIDEST:
            raise ArgumentValueError(f"a width is from 1 to {_WIDEST} bits, not {self.width}")
        if not 0 <= self.fraction <= _WIDEST:
            raise ArgumentValueError(f"a fraction is from 0 to {_WIDEST} bits, not {self.fraction}")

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
            return f"{prefix}Fixed({self.width}, {self.fraction})"
        if self.width in (8, 16, 32, 64):
            return f"{prefix.lower()}{self.kind}{self.width}"
        return f"{prefix}Int({self.width})"

    @property
    def ir_type(self) -> Type:
        """The MLIR type that represents it, which has neither sign nor fraction."""
        if self.kind == Kind.FLOAT:
            return Type(FLOAT, f"f{self.width}", self.width)
        return INDEX if self.kind == Kind.INDEX else Type(INTEGER, f"i{self.width}", self.width)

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
            return self._wrap(int(number) << self.fraction)
        return self._wrap(math.floor(Fraction(float(number)) * (1 << self.fraction)))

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


def Fixed(width: int, fraction: int) -> ScalarType:
    """Return the signed type of `width` bits, of which `fraction` follow the point."""
    return ScalarType(Kind.FIXED, _bits(width), True, _bits(fraction))


def UFixed(width: int, fraction: int) -> ScalarType:
    """Return the unsigned type of `width` bits, of which `fraction` follow the point."""
    return ScalarType(Kind.FIXED, _bits(width), False, _bits(fraction))


def _bits(count: Any) -> int:
    if not isinstance(count, numbers.Integral):
        raise ArgumentTypeError(f"a number of bits is an integer, not {count!r}")
    return int(count)


float16, float32, float64 = (ScalarType(Kind.FLOAT, width) for width in (16, 32, 64))
int8, int16, int32, int64 = (Int(width) for width in (8, 16, 32, 64))
uint8, uint16, uint32, uint64 = (UInt(width) for width in (8, 16, 32, 64))
index = ScalarType(Kind.INDEX, 64)
