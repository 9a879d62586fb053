"""Short spellings of a polynomial in the symbols and in their floors or remainders.

`floor(e/q)` is `(e - e mod q)/q`. Floors suit counts of tiles, and remainders suit the rest: with
them the periodic part stands apart, and its terms cancel.
"""

from __future__ import annotations

from math import gcd, lcm
from typing import Final

from polyir.affine.count.effort import Effort
from polyir.affine.count.inequalities import direction
from polyir.affine.count.polynomial import Monomial, Polynomial, total_of
from polyir.affine.expr import FLOORDIV, MOD, Atom, Expr, combine, constant, from_atom

_PERIOD_LIMITS: Final = (12, 60, 400)
_SHORT: Final = 60  # No other spelling is tried for a polynomial of this length.
_MAX_RESPELLED_TERMS: Final = 400


def remainder(dividend: Expr, divisor: int) -> Expr:
    """Return `dividend mod divisor`, written so that equal and mirrored remainders share an atom."""
    common = gcd(dividend.content(), divisor)
    if common == divisor:
        return constant(dividend.constant % divisor)
    reduced, modulus = dividend.divided(common), divisor // common
    plain, mirrored = _centred(reduced, modulus), _centred(reduced.scaled(-1).shifted(-1), modulus)
    if (plain.coefficients, -plain.constant) >= (mirrored.coefficients, -mirrored.constant):
        found = combine(MOD, plain, constant(modulus))
    else:
        found = combine(MOD, mirrored, constant(modulus)).scaled(-1).shifted(modulus - 1)
    return found.scaled(common).shifted(dividend.constant % common)


def _centred(expr: Expr, modulus: int) -> Expr:
    """Return a congruent expression with the smallest coefficients."""
    half = (modulus - 1) // 2
    used = [k for k, c in enumerate(expr.coefficients) if c % modulus]
    coefficients = tuple([(expr.coefficients[k] + half) % modulus - half for k in used])
    return Expr(tuple([expr.atoms[k] for k in used]), coefficients, expr.constant % modulus)


def with_remainders(value: Polynomial, effort: Effort) -> Polynomial:
    """Return the same function, with no floor outside a remainder."""
    while floors := [effort.atoms[k] for k in value.keys() if effort.atoms[k].kind == FLOORDIV]:
        atom = max(floors, key=lambda floor: floor.depth)
        multiple = atom.operands[0].minus(remainder(atom.operands[0], atom.divisor))
        value = replaced(value, atom, multiple, atom.divisor, effort)
    return value


def _with_floors(value: Polynomial, effort: Effort, limit: int) -> Polynomial:
    """Return the same function with floors for remainders, until it has over `limit` terms."""
    for key in value.keys():
        atom = effort.atoms[key]
        if atom.kind == MOD and len(value.terms) <= limit:
            value = replaced(value, atom, atom.canonical(), 1, effort)
    return value


def replaced(value: Polynomial, atom: Atom, above: Expr, below: int, effort: Effort) -> Polynomial:
    """Return `value` with `above / below` in the place of an atom."""
    effort.spend(3 + len(value.terms) // 2)
    above.collect_atoms(effort.atoms)
    return value.substitute(atom.key, above, below)


def shortest(value: Polynomial, effort: Effort) -> Polynomial:
    """Return the shortest of some spellings of the same function."""
    kinds = {effort.atoms[key].kind for key in value.keys()}
    if kinds.isdisjoint((FLOORDIV, MOD)) or len(value.terms) > _MAX_RESPELLED_TERMS:
        return value
    if MOD not in kinds and value.length() <= _SHORT:
        return value
    spellings = [value, tabulated(with_remainders(value, effort), effort)]
    if MOD in kinds:
        spellings.append(_with_floors(value, effort, 4 * len(value.terms)))
    return min(spellings, key=Polynomial.length)


def tabulated(value: Polynomial, effort: Effort) -> Polynomial:
    """Rewrite products of remainders of one expression as sums of them, where that is shorter.

    Any function of `n` with the period `q` is a combination of the `(n + r) mod q`.
    """
    families: dict[tuple[object, ...], list[Atom]] = {}
    for key in value.keys():
        atom = effort.atoms[key]
        if atom.kind == MOD:
            families.setdefault(direction(_base(atom), 1), []).append(atom)
    for family in families.values():
        periods = _periods(value, family)
        tried = 0
        for limit in _PERIOD_LIMITS:
            if any(tried < period <= limit for period in periods):
                rival = _Tables(family, effort).rewritten(value, limit)
                value = rival if rival.length() < value.length() else value
            tried = limit
    return value


def _base(atom: Atom) -> Expr:
    """Return the dividend of a remainder, without its constant and its common factor."""
    dividend = atom.operands[0]
    return dividend.shifted(-dividend.constant).divided(dividend.content())


def _periods(value: Polynomial, family: list[Atom]) -> set[int]:
    divisors = {atom.key: atom.divisor for atom in family}
    return {lcm(*[divisors.get(key, 1) for key in monomial]) for monomial in value.terms} - {1}


class _Tables:
    """Rewrites the periodic functions of one expression, by way of their tables of values."""

    def __init__(self, family: list[Atom], effort: Effort) -> None:
        self._effort = effort
        self._base = _base(family[0])
        self._family = {atom.key: atom for atom in family}
        self._products: dict[Monomial, list[int]] = {(): [1]}

    def rewritten(self, value: Polynomial, limit: int) -> Polynomial:
        """Return `value`, with the products whose period is at most `limit` rewritten."""
        kept: dict[Monomial, int] = {}
        tables: dict[Monomial, dict[int, list[int]]] = {}
        for monomial, c in value.terms.items():
            own = tuple([key for key in monomial if key in self._family])
            period = lcm(*[self._family[key].divisor for key in own])
            if not 1 < period <= limit:
                kept[monomial] = c
                continue
            self._effort.spend(1 + period // 50)
            rest = tuple([key for key in monomial if key not in self._family])
            _add_table(tables.setdefault(rest, {}), [c * entry for entry in self._product(own)])
        parts = [Polynomial(kept, value.denominator)]
        for rest, by_period in tables.items():
            parts.append(self._sawteeth(by_period).times(Polynomial({rest: 1}, value.denominator)))
        return total_of(parts)

    def _product(self, keys: Monomial) -> list[int]:
        """Return the values of a product of remainders, over one period."""
        table = self._products.get(keys)
        if table is None:
            others, atom = self._product(keys[:-1]), self._family[keys[-1]]
            step, start = atom.operands[0].content(), atom.operands[0].constant
            table = self._products[keys] = [
                others[n % len(others)] * ((step * n + start) % atom.divisor)
                for n in range(lcm(len(others), atom.divisor))
            ]
        return table

    def _sawteeth(self, tables: dict[int, list[int]]) -> Polynomial:
        """Return the sum of some tables. `(n - r) mod q` rises by 1, but by `1 - q` at `r`."""
        scale = lcm(*tables)
        rises = {q: [table[n] - table[n - 1] for n in range(q)] for q, table in tables.items()}
        terms: dict[Monomial, int] = {(): scale * sum([table[0] for table in tables.values()])}
        while rises:
            period = max(rises)
            self._effort.spend(1 + period // 4)
            for residue, rise in enumerate(_thinned(rises.pop(period), rises)):
                if rise and period > 1:
                    tooth = remainder(self._base.shifted(-residue), period)
                    tooth.collect_atoms(self._effort.atoms)
                    weight = -rise * (scale // period)
                    terms[()] += weight * (tooth.constant - -residue % period)
                    for index, atom in enumerate(tooth.atoms):
                        share = weight * tooth.coefficients[index]
                        terms[(atom.key,)] = terms.get((atom.key,), 0) + share
        return Polynomial(terms, scale)


def _add_table(tables: dict[int, list[int]], table: list[int]) -> None:
    old = tables.get(len(table))
    tables[len(table)] = table if old is None else [old[n] + table[n] for n in range(len(table))]


def _thinned(table: list[int], shorter: dict[int, list[int]]) -> list[int]:
    """Return a table with many zeros, after moving what has a shorter period into `shorter`."""
    period = rest = len(table)
    for prime in range(2, period + 1):
        power = 1
        while rest % prime == 0:
            rest, power = rest // prime, power * prime
        if power == 1:
            continue
        stride = period // prime
        moved = [0] * stride
        if power == period:
            moved = [_commonest(table[start::stride]) for start in range(stride)]
        else:
            # The zeros that another prime has made survive, as this choice ignores that prime.
            for n in range(period):
                if n % power * prime // power == prime - 1:
                    moved[n % stride] = table[n]
        table = [table[n] - moved[n % stride] for n in range(period)]
        _add_table(shorter, moved)
    return table


def _commonest(values: list[int]) -> int:
    counts: dict[int, int] = {0: 0}
    for value in values:
        counts[value] = counts.get(value, 0) + 1
    return max(counts, key=lambda value: counts[value])


def substituted(value: Polynomial, name: str, meaning: Expr, effort: Effort) -> Polynomial:
    """Return `value` with `meaning`, which does not mention `name`, in the place of that symbol."""
    for key in value.keys():
        atom = effort.atoms[key]
        if name not in from_atom(atom).all_atoms():
            continue
        if atom.kind == MOD:
            new = remainder(atom.operands[0].substitute({name: meaning}).canonical(), atom.divisor)
        else:
            new = from_atom(atom).substitute({name: meaning}).canonical()
        value = replaced(value, atom, new, 1, effort)
    return value
