"""The types that annotate a kernel: `float32`, `UInt(12)`, `Fixed(16, 8)[4, 8]`."""

from __future__ import annotations

import math
import numbers
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from polyir.support.errors import ArgumentTypeError, ArgumentValueError

_WIDEST = 4096


@dataclass(frozen=True, repr=False)
class ScalarType:
    """A type of number. Subscript it for an array's type, and call it to convert a number."""

    kind: str  # float, int, fixed, index or bool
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
        """The number as a kernel would hold it: rounded, or truncated and wrapped."""
        if self.kind == "float":
            import numpy as np

            with np.errstate(over="ignore"):
                return np.dtype(f"f{self.width // 8}").type(number)
        return self._decode(self._encode(number))

    def __repr__(self) -> str:
        if self.kind in ("index", "bool"):
            return self.kind
        prefix = "" if self.signed else "U"
        if self.kind == "fixed":
            return f"{prefix}Fixed({self.width}, {self.fraction})"
        if self.width in (8, 16, 32, 64):
            return f"{prefix.lower()}{self.kind}{self.width}"
        return f"{prefix}Int({self.width})"

    @property
    def mlir(self) -> str:
        if self.kind == "index":
            return "index"
        return f"{'f' if self.kind == 'float' else 'i'}{self.width}"

    def _holds(self, integer: int) -> bool:
        return self._wrap(integer) == integer

    def _wrap(self, bits: int) -> int:
        half = 1 << self.width >> 1 if self.signed else 0
        return (bits + half) % (1 << self.width) - half

    def _encode(self, number: Any) -> int:
        """The integer that stands for a number."""
        if self.kind == "bool":
            return int(bool(number))
        if self.kind != "fixed" or isinstance(number, numbers.Integral):
            return self._wrap(int(number) << self.fraction)
        return self._wrap(math.floor(Fraction(float(number)) * (1 << self.fraction)))

    def _decode(self, bits: int) -> int | float:
        value = self._wrap(bits)
        if self.kind == "fixed":
            return value / (1 << self.fraction)
        return bool(value) if self.kind == "bool" else value


@dataclass(frozen=True, repr=False)
class ArrayType:
    """The type of an array whose shape is known."""

    element: ScalarType
    shape: tuple[int, ...]

    def __repr__(self) -> str:
        return f"{self.element}[{', '.join(map(str, self.shape)) or '()'}]"

    @property
    def mlir(self) -> str:
        return f"memref<{''.join(f'{size}x' for size in self.shape)}{self.element.mlir}>"


def Int(width: int) -> ScalarType:
    """A signed integer of `width` bits."""
    return ScalarType("int", _bits(width))


def UInt(width: int) -> ScalarType:
    """An unsigned integer of `width` bits."""
    return ScalarType("int", _bits(width), False)


def Fixed(width: int, fraction: int) -> ScalarType:
    """A signed number of `width` bits, of which `fraction` follow the point."""
    return ScalarType("fixed", _bits(width), True, _bits(fraction))


def UFixed(width: int, fraction: int) -> ScalarType:
    """An unsigned number of `width` bits, of which `fraction` follow the point."""
    return ScalarType("fixed", _bits(width), False, _bits(fraction))


def _bits(count: Any) -> int:
    if not isinstance(count, numbers.Integral):
        raise ArgumentTypeError(f"a number of bits is an integer, not {count!r}")
    return int(count)


float16, float32, float64 = (ScalarType("float", width) for width in (16, 32, 64))
int8, int16, int32, int64 = (Int(width) for width in (8, 16, 32, 64))
uint8, uint16, uint32, uint64 = (UInt(width) for width in (8, 16, 32, 64))
index = ScalarType("index", 64)
