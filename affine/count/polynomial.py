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
        common = gcd(denominator, *terms.values())
        self.terms = {monomial: c // common for monomial, c in terms.items() if c}
        self.denominator = denominator // common

    @staticmethod
    def of(expr: Expr) -> Polynomial:
        """Return the polynomial of an expression, with each atom as a variable."""
        terms: dict[Monomial, int] = {(): expr.constant}
        terms.update(zip([(atom.key,) for atom in expr.atoms], expr.coefficients, strict=True))
        return Polynomial(terms)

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
                monomial = tuple(sorted(left + right))
                terms[monomial] = terms.get(monomial, 0) + a * b
        return Polynomial(terms, self.denominator * other.denominator)

    def _by_power(self, key: str) -> list[Polynomial]:
        """Return the coefficients of `key**0`, `key**1` and so on."""
        found: list[dict[Monomial, int]] = [{}]
        for monomial, c in self.terms.items():
            power = monomial.count(key)
            found.extend([{} for _ in range(power + 1 - len(found))])
            found[power][tuple([other for other in monomial if other != key])] = c
        return [Polynomial(terms, self.denominator) for terms in found]

    def substitute(self, key: str, value: Expr) -> Polynomial:
        """Replace the atom with this key by `value`."""
        return _horner(self._by_power(key), value) if self.mentions(key) else self

    def summed(self, key: str, first: Expr, last: Expr) -> Polynomial:
        """Return the sum as `key` runs from `first` to `last`, wherever `first <= last + 1`."""
        if not self.mentions(key):
            return self.times(Polynomial.of(last.minus(first).shifted(1)))
        powers = self._by_power(key)
        running = [NOTHING] * (len(powers) + 1)
        for power, coefficient in enumerate(powers):
            formula = _power_sum(power)
            for monomial, c in formula.terms.items():
                share = coefficient.times(Polynomial({(): c}, formula.denominator))
                running[len(monomial)] = running[len(monomial)].plus(share)
        return _horner(running, last.shifted(1)).plus(_horner(running, first), -1)


NOTHING = Polynomial({})
ONE = Polynomial({(): 1})


def _horner(coefficients: list[Polynomial], value: Expr) -> Polynomial:
    factor, total = Polynomial.of(value), coefficients[-1]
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
