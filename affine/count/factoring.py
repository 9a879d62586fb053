"""Finds the linear factors that counts tend to have, far quicker than a full factorisation.

A count's polynomial is often 0 just beyond its guard, as `n*(n + 1)/2` is at 0 and -1. So the
candidates are the guard's rows and single atoms, each plus a small constant.
"""

from __future__ import annotations

from math import gcd
from typing import Final

from polyir.affine.count.inequalities import direction
from polyir.affine.count.polynomial import NOTHING, Polynomial
from polyir.affine.expr import Atom, Expr, from_atom

_MAX_TERMS: Final = 150
_REACH: Final = 9


def factored(
    value: Polynomial, rows: list[Expr], atoms: dict[str, Atom]
) -> tuple[list[Expr], Polynomial]:
    """Return linear factors of `value`, and what is left of it."""
    factors: list[Expr] = []
    if len(value.terms) > _MAX_TERMS or value.degree() < 2:
        return factors, value
    keys = value.atom_keys()
    slopes = [from_atom(atoms[key]).scaled(k) for key in keys for k in (1, 2)]
    for row in rows:
        if len(row.atoms) > 1 and all(atom.key in keys for atom in row.atoms):
            slopes.append(row.shifted(-row.constant).scaled(1 if row.coefficients[0] > 0 else -1))
    probe = {key: 101 + 37 * index * index + 11 * index for index, key in enumerate(keys)}
    sections = {key: _section(value, key, probe) for key in keys}
    for slope in {direction(slope, 1): slope for slope in slopes}.values():
        key, step = slope.atoms[0].key, slope.coefficients[0]
        others = sum([c * probe[slope.atoms[k].key] for k, c in enumerate(slope.coefficients) if k])
        for offset in range(-_REACH, _REACH + 1):
            if (
                _is_root(sections[key], -others - offset, step)
                and gcd(slope.content(), offset) == 1
            ):
                factor = slope.shifted(offset)
                while (quotient := _quotient(value, factor)) is not None:
                    factors.append(factor)
                    value = quotient
    return factors, value


def _section(value: Polynomial, key: str, probe: dict[str, int]) -> list[int]:
    """Return the coefficients in one atom, highest first, with the others as in `probe`."""
    found = [0] * (value.degree() + 1)
    for monomial, c in value.terms.items():
        for other in monomial:
            if other != key:
                c *= probe[other]
        found[-1 - monomial.count(key)] += c
    return found


def _is_root(coefficients: list[int], above: int, below: int) -> bool:
    if above and coefficients[-1] % above and below == 1:
        return False
    total, scale = 0, 1
    for coefficient in coefficients:
        total = total * above + coefficient * scale
        scale *= below
    return total == 0


def _quotient(value: Polynomial, factor: Expr) -> Polynomial | None:
    """Return `value / factor`, or None if that leaves a remainder."""
    key, step = factor.atoms[0].key, factor.coefficients[0]
    rest = Polynomial.of(factor.plus(from_atom(factor.atoms[0]), -step))
    powers = value.by_power(key)
    quotient = share = NOTHING
    for power in range(len(powers) - 1, 0, -1):
        share = powers[power].plus(share.times(rest), -1).times(Polynomial({(): 1}, step))
        quotient = quotient.plus(share.times(Polynomial({(key,) * (power - 1): 1})))
    return quotient if quotient.terms and share.times(rest) == powers[0] else None
