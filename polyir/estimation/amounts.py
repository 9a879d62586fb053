"""Numbers of cycles or of iterations: integers, formulas in the sizes, or ranges of either."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache, reduce
from typing import Any, Final, NamedTuple

from polyir.support.interrupts import import_whole

Number = Any  # This is an int or a sympy expression.
_REMEMBERED: Final = 512  # Each step asks several times, and sympy is slow.


class Amount(NamedTuple):
    """A number from `low` to `high`, which is None if nothing bounds it."""

    low: Number
    high: Number | None

    def exact(self) -> Number:
        """Return the number, or None if it depends on data."""
        return self.low if self.low == self.high else None

    def plus(self, other: Amount) -> Amount:
        """Return the sum."""
        high = None if self.high is None or other.high is None else self.high + other.high
        return Amount(self.low + other.low, high)

    def times(self, other: Amount) -> Amount:
        """Return the product."""
        if 0 in (self.high, other.high):
            return NOTHING
        high = None if self.high is None or other.high is None else self.high * other.high
        return Amount(self.low * other.low, high)

    def per(self, runs: Number) -> Amount:
        """Return the mean of a total over so many runs."""
        return Amount(mean(self.low, runs), None if self.high is None else mean(self.high, runs))


NOTHING: Final = Amount(0, 0)
UNBOUNDED: Final = Amount(0, None)


def exactly(number: Number) -> Amount:
    """Return the amount that is this number for all data."""
    return Amount(number, number)


def load_sympy() -> Any:
    """Return sympy, which only formulas need."""
    import_whole("sympy")
    import sympy

    return sympy


@lru_cache(_REMEMBERED, typed=True)
def tidy(number: Number) -> Number:
    """Return an int for a formula that is one, and otherwise the expanded formula."""
    if number is None or isinstance(number, int):
        return number
    expanded = load_sympy().expand(number)
    return int(expanded) if expanded.is_Integer else expanded


@lru_cache(_REMEMBERED, typed=True)
def mean(total: Number, runs: Number) -> Number:
    """Return `total / runs`, which is rounded if it is no formula."""
    if runs in (0, 1):
        return total
    if isinstance(total, int) and isinstance(runs, int):
        return (2 * total + runs) // (2 * runs)
    return tidy(load_sympy().factor_terms(tidy(total)) / runs)


def larger(first: Number, second: Number) -> Number:
    """Return the greater of two numbers, where all sizes are positive."""
    gap = tidy(first - second)
    if isinstance(gap, int):
        return first if gap >= 0 else second
    sympy = load_sympy()
    positive = {each: sympy.Dummy(nonnegative=True, integer=True) + 1 for each in gap.free_symbols}
    gap = sympy.expand(gap.xreplace(positive))
    if gap.is_nonnegative or gap.is_nonpositive:
        return first if gap.is_nonnegative else second
    return sympy.Max(tidy(first), tidy(second))


def greatest(amounts: Iterable[Amount]) -> Amount:
    """Return the longest of some amounts, or nothing if there are none."""
    lows, highs = zip(*(list(amounts) or [NOTHING]), strict=True)
    is_open = any(high is None for high in highs)
    return Amount(reduce(larger, lows), None if is_open else reduce(larger, highs))


def one_of(amounts: list[Amount]) -> Amount:
    """Return the range of an amount that data picks among these."""
    return Amount(-reduce(larger, [-each.low for each in amounts]), greatest(amounts).high)
