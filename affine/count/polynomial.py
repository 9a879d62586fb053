"""Polynomials with rational coefficients, and their sums over a range of integers."""

from __future__ import annotations

from functools import cache
from math import comb, gcd, lcm

from polyir.affine.expr import Expr

Monomial = tuple[str, ...]  # Keys of atoms are sorted, and repeated for powers.


class Polynomial:
    """An immutable polynomial in lowest terms: integer coefficients over one denominator."""

    __slots__ = ("denominator", "terms")

    def __init__(self, terms: dict[Monomial, int], denominator: int = 1) -> None:
        common = 1 if denominator == 1 else gcd(denominator, *terms.values())
        if common > 1 or 0 in terms.values():
            terms = {monomial: c // common for monomial, c in terms.items() if c}
        self.terms = terms
        self.denominator = denominator // common

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Polynomial):
            return False
        return self.denominator == other.denominator and self.terms == other.terms

    def __hash__(self) -> int:
        return hash((self.denominator, len(self.terms), sum(self.terms.values())))

    @staticmethod
    def of(expr: Expr, denominator: int = 1) -> Polynomial:
        """Return the polynomial of an expression, with each atom as a variable."""
        terms: dict[Monomial, int] = {(): expr.constant}
        for index, atom in enumerate(expr.atoms):
            terms[(atom.key,)] = expr.coefficients[index]
        return Polynomial(terms, denominator)

    def atom_keys(self) -> list[str]:
        """Return the keys of the atoms that occur, in order."""
        return sorted({key for monomial in self.terms for key in monomial})

    def degree(self) -> int:
        """Return the most atoms that one term multiplies."""
        return max([len(monomial) for monomial in self.terms]) if self.terms else 0

    def length(self) -> int:
        """Return about how many characters the polynomial takes to write."""
        total = self.denominator.bit_length() // 3
        for monomial, c in self.terms.items():
            total += 3 + c.bit_length() // 3
            previous = ""
            for key in monomial:
                total += 2 if key == previous else len(key) + 1
                previous = key
        return total

    def value_at(self, values: dict[str, int]) -> tuple[int, int]:
        """Return the value as a fraction in lowest terms, given that of each atom."""
        total = 0
        for monomial, c in self.terms.items():
            for key in monomial:
                c *= values[key]
            total += c
        common = gcd(total, self.denominator)
        return total // common, self.denominator // common

    def mentions(self, key: str) -> bool:
        """Return whether the atom with this key occurs in some term."""
        return any(key in monomial for monomial in self.terms)

    def plus(self, other: Polynomial, factor: int = 1) -> Polynomial:
        """Return `self + factor * other`."""
        denominator = lcm(self.denominator, other.denominator)
        ours, theirs = denominator // self.denominator, factor * denominator // other.denominator
        terms = {monomial: ours * c for monomial, c in self.terms.items()}
        for monomial, c in other.terms.items():
            terms[monomial] = terms.get(monomial, 0) + theirs * c
        return Polynomial(terms, denominator)

    def times(self, other: Polynomial) -> Polynomial:
        """Return `self * other`."""
        terms: dict[Monomial, int] = {}
        for left, a in self.terms.items():
            for right, b in other.terms.items():
                monomial = left + right
                if left and right and left[-1] > right[0]:
                    monomial = tuple(sorted(monomial))
                terms[monomial] = terms.get(monomial, 0) + a * b
        return Polynomial(terms, self.denominator * other.denominator)

    def by_power(self, key: str) -> list[Polynomial]:
        """Return the coefficients of `key**0`, `key**1` and so on."""
        found: list[dict[Monomial, int]] = [{}]
        for monomial, c in self.terms.items():
            power = monomial.count(key)
            while len(found) <= power:
                found.append({})
            start = monomial.index(key) if power else 0
            found[power][monomial[:start] + monomial[start + power :]] = c
        return [Polynomial(terms, self.denominator) for terms in found]

    def substitute(self, key: str, value: Expr, denominator: int = 1) -> Polynomial:
        """Replace the atom with this key by `value / denominator`."""
        inside = {monomial: c for monomial, c in self.terms.items() if key in monomial}
        if not inside:
            return self
        outside = {monomial: c for monomial, c in self.terms.items() if key not in monomial}
        powers = Polynomial(inside, self.denominator).by_power(key)
        powers[0] = Polynomial(outside, self.denominator)
        return _horner(powers, Polynomial.of(value, denominator))

    def summed(self, key: str, first: Expr, last: Expr) -> Polynomial:
        """Return the sum as `key` runs from `first` to `last`, wherever `first <= last + 1`."""
        if not self.mentions(key):
            return self.times(Polynomial.of(last.minus(first).shifted(1)))
        running = self._running_total(key).by_power(key)
        beyond = _horner(running, Polynomial.of(last.shifted(1)))
        if not first.atoms and not first.constant:
            return beyond
        return beyond.plus(_horner(running, Polynomial.of(first)), -1)

    def _running_total(self, key: str) -> Polynomial:
        """Return the sum over the values from 0 up to, but without, `key`."""
        sums = [_power_sum(power) for power in range(self.degree() + 1)]
        common = lcm(*[each.denominator for each in sums])
        terms: dict[Monomial, int] = {}
        for monomial, c in self.terms.items():
            formula = sums[monomial.count(key)]
            others = [other for other in monomial if other != key]
            for powers, share in formula.terms.items():
                raised = tuple(sorted(others + [key] * len(powers)))
                terms[raised] = terms.get(raised, 0) + c * share * (common // formula.denominator)
        return Polynomial(terms, self.denominator * common)


NOTHING = Polynomial({})
ONE = Polynomial({(): 1})


def total_of(values: list[Polynomial]) -> Polynomial:
    """Return the sum of many polynomials, in linear time."""
    denominator = lcm(*[value.denominator for value in values])
    terms: dict[Monomial, int] = {}
    for value in values:
        scale = denominator // value.denominator
        for monomial, c in value.terms.items():
            terms[monomial] = terms.get(monomial, 0) + scale * c
    return Polynomial(terms, denominator)


def _horner(coefficients: list[Polynomial], factor: Polynomial) -> Polynomial:
    total = coefficients[-1]
    for coefficient in reversed(coefficients[:-1]):
        total = total.times(factor).plus(coefficient)
    return total


@cache
def _power_sum(power: int) -> Polynomial:
    """Return the sum of `t**power` over `0 <= t < x`, by telescoping `(t + 1)**(power + 1)`."""
    total = Polynomial({("x",) * (power + 1): 1})
    for lower in range(power):
        total = total.plus(_power_sum(lower), -comb(power + 1, lower))
    return Polynomial(total.terms, total.denominator * (power + 1))
