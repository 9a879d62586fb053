"""The integer and float arithmetic that translated code calls."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NoReturn

from polyir.execute.errors import ExecutionError, FailedAssertionError, UndefinedBehaviorError
from polyir.ir.floats import FloatFormat

DEPENDS_ON_POISON = (
    "this depends on poison, from a shift or a conversion out of range, a flag, "
    "or uninitialised memory"
)


def undefined(message: str) -> NoReturn:
    """Raise the error for undefined behaviour."""
    raise UndefinedBehaviorError(message)


def fail_assertion(message: str) -> NoReturn:
    """Raise the error for a `cf.assert` whose condition is false."""
    raise FailedAssertionError(f"the assertion {message!r} fails")


def unsupported(message: str) -> NoReturn:
    """Raise the error for what polyir cannot run."""
    raise ExecutionError(message)


class _Poison:
    """What comes of uninitialised memory, a shift or a conversion out of range, or a broken flag.

    It spreads through arithmetic, and is an error only where something depends on it.
    """

    def _spread(self, *_: object) -> _Poison:
        return self

    def _refuse(self) -> NoReturn:
        undefined(DEPENDS_ON_POISON)

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __neg__ = __abs__ = _spread
    __and__ = __rand__ = __or__ = __ror__ = __xor__ = __rxor__ = __invert__ = _spread
    __lt__ = __le__ = __gt__ = __ge__ = __eq__ = __ne__ = _spread  # type: ignore[assignment]
    __lshift__ = __rshift__ = _spread
    __bool__ = __index__ = __int__ = __float__ = _refuse

    @property
    def offset(self) -> _Poison:
        """A memref that is poison may be passed on, and only an access to it fails."""
        return self

    @property
    def data(self) -> list[Any]:
        return []

    def __floordiv__(self, divisor: int) -> _Poison:
        return self if divisor else undefined("division by zero")

    def __rfloordiv__(self, _: object) -> NoReturn:
        self._refuse()

    __mod__, __rmod__ = __floordiv__, __rfloordiv__

    def __repr__(self) -> str:
        return "poison"


POISON: Any = _Poison()


def within(value: int, low: int, high: int) -> Any:
    """Return `value` if it lies from `low` to `high`, and otherwise poison."""
    return value if value is POISON or low <= value <= high else POISON


def shift_left(value: int, amount: int, width: int) -> Any:
    """Return the shifted value, or poison if the amount is not below the width."""
    return POISON if within(amount, 0, width - 1) is POISON else value << amount


def shift_right(value: int, amount: int, width: int) -> Any:
    """Return the shifted value, or poison if the amount is not below the width."""
    return POISON if within(amount, 0, width - 1) is POISON else value >> amount


def choose(condition: int, first: object, second: object) -> object:
    """Return `first` if the condition holds, else `second`; a poison condition gives poison."""
    return POISON if condition is POISON else first if condition else second


def least(first: int, second: int) -> object:
    """Return the smaller integer, or poison if either is poison."""
    return choose(first < second, first, second)


def greatest(first: int, second: int) -> object:
    """Return the larger integer, or poison if either is poison."""
    return choose(first > second, first, second)


def floor_quotient(dividend: int, divisor: int, width: int) -> int:
    """Divide signed integers, rounding down. An overflow is undefined."""
    if divisor == -1 and dividend == -(1 << (width - 1)):
        undefined("the quotient overflows")
    return dividend // divisor


def ceil_quotient(dividend: int, divisor: int, width: int) -> int:
    """Divide signed integers, rounding up."""
    return floor_quotient(dividend, divisor, width) + (dividend % divisor != 0)


def quotient(dividend: int, divisor: int, width: int) -> int:
    """Divide signed integers, rounding towards zero."""
    rounds_down = dividend is POISON or (dividend < 0) == (divisor < 0)
    return (floor_quotient if rounds_down else ceil_quotient)(dividend, divisor, width)


def remainder(dividend: int, divisor: int) -> object:
    """Return the remainder that has the sign of the dividend. It never overflows."""
    size = abs(dividend) % abs(divisor)
    return choose(dividend < 0, -size, size)


def power(base: int, exponent: int, width: int) -> int:
    """Return an integer power, modulo 2 to the `width`."""
    if exponent >= 0:
        return pow(int(base), exponent, 1 << width)
    return (1 // base) ** (exponent & 1) if abs(base) <= 1 else 0


def trailing_zeros(bits: int, width: int) -> int:
    """Return the number of zero bits below the lowest set bit."""
    return (bits & -bits).bit_length() - 1 if bits else width


def truncated(value: float, low: int, high: int) -> Any:
    """Return the integer part of a float, or poison if that is out of range."""
    return within(int(value), low, high) if math.isfinite(value) else POISON


def is_negative(value: float) -> bool:
    """Return whether the sign bit of a float is set."""
    return math.copysign(1, value) < 0


def divide(dividend: float, divisor: float) -> float:
    """Divide floats as IEEE 754 does, so that a zero divisor gives an infinity or a NaN."""
    return dividend / divisor if divisor else dividend * math.copysign(math.inf, divisor)


def extremum(sign: int, first: float, second: float, skips_nan: bool) -> float:
    """Return the maximum if `sign` is 1, and the minimum if it is -1. -0.0 is less than 0.0."""
    if math.isnan(first) or math.isnan(second):
        return (second if math.isnan(first) else first) * 1.0 if skips_nan else math.nan
    pick = max if sign > 0 else min
    return pick(first, second, key=lambda value: (value, not is_negative(value)))


def float_power(floats: FloatFormat, base: float, exponent: int) -> float:
    """Return a power by repeated squaring, as compilers' run-time libraries do."""
    result, remaining = 1.0, abs(exponent)
    while remaining:
        result = floats.round(result * base) if remaining & 1 else result
        base, remaining = floats.round(base * base), remaining >> 1
    return divide(1.0, result) if exponent < 0 else result


def is_normal(floats: FloatFormat, value: float) -> bool:
    """Return whether a float is finite, and neither zero nor subnormal."""
    return math.isfinite(value) and abs(value) >= floats.from_bits(1 << floats.fraction_bits)


def libm(name: str, floats: FloatFormat, *operands: float) -> float:
    """Call a function of the C library, as NumPy's give other bits."""
    return _c_function(name, floats.width > 32, len(operands))(*map(float, operands))


@cache
def _c_function(name: str, is_double: bool, arity: int) -> Callable[..., float]:
    import ctypes

    type_ = ctypes.c_double if is_double else ctypes.c_float
    try:
        function = getattr(ctypes.CDLL(None), name if is_double else name + "f")
    except AttributeError:
        unsupported(f"the C library has no '{name}'")
    function.restype, function.argtypes = type_, [type_] * arity
    found: Callable[..., float] = function
    return found


class Approximate(float):
    """A value that fastmath flags let vary. Its error is relative to `scale`."""

    scale: float


def with_tolerance(result: float, is_relaxed: bool, is_sum: bool, *operands: object) -> float:
    """Return `result`, as an Approximate if its op has fastmath flags or an operand is one."""
    vague = [operand for operand in operands if isinstance(operand, Approximate)]
    if result is POISON or not (is_relaxed or vague):
        return result
    if is_sum:
        scales = [getattr(each, "scale", abs(each)) for each in operands if isinstance(each, float)]
    else:
        scales = [abs(result / each) * each.scale if each else each.scale for each in vague]
    made = Approximate(result)
    made.scale = max([abs(result), *scales])
    return made


def tolerance(floats: FloatFormat) -> float:
    """Return the relative error that fastmath flags allow: half of the format's digits."""
    return math.ldexp(1, -(floats.fraction_bits + 1) // 2)


def is_close(floats: FloatFormat, expected: Approximate, actual: float) -> bool:
    """Return whether `actual` is within the tolerance of `expected`.

    Flags such as `nnan` and `reassoc` leave an overflow or a NaN open.
    """
    is_open = not (math.isfinite(expected) and math.isfinite(expected.scale))
    return is_open or abs(expected - actual) <= tolerance(floats) * expected.scale
