"""What is known of a float: how large it gets, and whether plain Python holds it in 64 bits.

Python computes on its own numbers in float64, and only rounds them when they meet one of NumPy's
floats. So the float32 that a kernel has for `math.exp(x)` or `max(x, 0.5)` may stand for a float64.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from itertools import product
from typing import Any

import numpy as np

from polyir.affine.intervals import Interval
from polyir.frontend.promotion import WEAK_FLOAT, WEAK_INT, type_of
from polyir.frontend.ranges import ANY, Extent, Numbers, Ranges, magnitude
from polyir.frontend.types import Kind, ScalarType
from polyir.frontend.values import FOLDERS, Lookup, is_number, literals_of

DIGITS = {16: 11, 32: 24, 64: 53}
UNBOUNDED: Extent = (-math.inf, math.inf)
# This is the largest float64 below 2**63. Converting a larger one to an integer is undefined.
_LARGEST_WHOLE = (1 << 63) - 1024
_ROUNDING = 1 + 2.0**-9  # No operation's rounding moves a result by more than this factor.
_MOST_NUMBERS = 16
_GROWING = {"exp": 1, "exp2": math.log(2), "expm1": 1, "sinh": 1, "cosh": 1}
_BOUNDS = dict.fromkeys(["sin", "cos", "tanh", "erf"], 1.0)
_BOUNDS |= dict.fromkeys(["asin", "acos", "atan", "atan2"], math.pi)
_BOUNDS |= dict.fromkeys(["log", "log2", "log10", "log1p"], 1075.0)


def largest(type_: ScalarType) -> float:
    """Return the largest finite number of a float type."""
    return float(np.finfo(f"f{type_.width // 8}").max)


def reach(extent: Extent) -> float:
    """Return the greatest absolute value in an extent."""
    return max(-extent[0], extent[1])


def extent_of(ranges: Ranges, operand: Any) -> Extent:
    """Return bounds on the finite values of any operand."""
    type_ = type_of(operand)
    if type_.kind != Kind.FLOAT:
        span = ranges.span(operand)
        return UNBOUNDED if magnitude(span) >> 1000 else (float(span[0]), float(span[1]))
    if is_number(operand) or isinstance(operand, Lookup):
        numbers = [operand] if is_number(operand) else operand.table.flat
        finite = [float(x) for x in numbers if abs(x) < math.inf] or [0.0]
        return min(finite), max(finite)
    low, high = ranges.of(operand).extent or UNBOUNDED
    return max(low, -largest(type_)), min(high, largest(type_))


def whole_span(extent: Extent) -> Interval:
    """Return an interval that holds the integers which these floats round to."""
    low, high = (min(max(end, -_LARGEST_WHOLE), _LARGEST_WHOLE) for end in _padded(extent))
    return math.floor(low), math.ceil(high)


def _padded(ends: Iterable[float]) -> Extent:
    moved = [x for end in ends for x in (end * _ROUNDING, end / _ROUNDING)]
    return UNBOUNDED if any(map(math.isnan, moved)) else (min(moved), max(moved))


def binary_extent(sign: str, left: Extent, right: Extent, is_whole: bool) -> Extent:
    """Return bounds on `left sign right`. `is_whole` says that the right one is an integer."""
    pairs = list(product(left, right))
    if sign in ("+", "-", "*"):
        return _padded(FOLDERS[sign](x, y) for x, y in pairs)
    if sign == "/" and (right[0] > 0 or right[1] < 0):
        return _padded([0.0, *(x / y for x, y in pairs)])
    if sign == "/" and is_whole:
        return _padded((-reach(left), reach(left)))
    if sign == "**" and right == (2, 2):
        return _padded((0.0, reach(left) * reach(left)))
    return _padded((0.0, *left, *right)) if sign == "%" else UNBOUNDED


def function_extent(name: str, extents: list[Extent]) -> Extent:
    """Return bounds on the result of the op `name`."""
    name, most = name.partition(".")[2], reach(extents[0])
    if name in _BOUNDS:
        return _padded((-_BOUNDS[name], _BOUNDS[name]))
    if name in _GROWING:
        power = _GROWING[name] * (most if name.endswith("h") else extents[0][1])
        top = math.exp(power) + 1 if power < 700 else math.inf
        return _padded((-top if name == "sinh" else -(name == "expm1"), top))
    if name in ("sqrt", "absf"):
        return _padded((0.0, math.sqrt(most) if name == "sqrt" else most))
    if name in ("floor", "ceil", "trunc", "copysign", "remf"):
        return -most - 1, most + 1
    return binary_extent("**", extents[0], extents[1], False) if name == "powf" else UNBOUNDED


def may_leave(type_: ScalarType, name: str, extents: list[Extent]) -> bool:
    """Return whether the op `name` may overflow or underflow in a type, and not in float64."""
    if rate := _GROWING.get(name.partition(".")[2]):
        return rate * reach(extents[0]) > math.log(largest(type_)) - 2
    return name == "math.powf" and reach(function_extent(name, extents)) > largest(type_)


def is_python(ranges: Ranges, operand: Any) -> bool:
    """Return whether plain Python is sure to have an `int` or a `float` of its own here."""
    known, type_ = ranges.of(operand), type_of(operand)
    if type_.kind == Kind.FLOAT:
        return known.is_python or type_ == WEAK_FLOAT
    return known.plain == {WEAK_INT}


def unrounded(ranges: Ranges, operand: Any) -> Numbers:
    """Return the values that the operand may have while it is an integer or a float of Python's."""
    known, type_ = ranges.of(operand), type_of(operand)
    if numbers := literals_of(operand):
        return few(numbers)
    if type_.kind == Kind.FLOAT or getattr(operand, "is_guess", False):
        return known.unrounded or (ANY if type_.weak else frozenset())
    return ANY if known.plain else frozenset()


def few(numbers: Iterable[float | None]) -> Numbers:
    """Return the numbers as a set, or ANY if they are many or one is unknown."""
    found = frozenset(numbers)
    return ANY if len(found) > _MOST_NUMBERS or any(x is None or x != x for x in found) else found


def outcomes(
    type_: ScalarType, compute: Callable[[Any, Any], Any], left: Numbers, right: Numbers
) -> Numbers:
    """Return what Python computes from each pair, if `type_` gives the same, and else ANY."""
    found = []
    for first, second in product(left, right):
        if first is None or second is None:
            return ANY
        with np.errstate(all="ignore"):
            found.append(float(compute(np.float64(first), np.float64(second))))
            if float(compute(type_(first), type_(second))) != found[-1]:
                return ANY
    return few(found)
