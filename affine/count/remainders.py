"""Short spellings of a polynomial in the symbols and in their floors or remainders.

`floor(e/q)` is `(e - e mod q)/q`. Floors suit counts of tiles, and remainders suit the rest: with
them the periodic part stands apart, and its terms cancel.
"""

from __future__ import annotations

from math import gcd, lcm
from typing import Final

from polyir.affine.count.effort import Effort
from polyir.affine.count.inequalities import direction, violated
from polyir.affine.count.polynomial import Monomial, Polynomial, total_of
from polyir.affine.expr import FLOORDIV, MOD, Atom, Expr, Sum, combine, constant, from_atom

_PERIOD_LIMITS: Final = (12, 60, 400)
_SHORT: Final = 60  # No other spelling is tried for a polynomial of this length.
_MAX_RESPELLED_TERMS: Final = 400
_PLAINER: Final = 12  # A sum of remainders may be this much longer than their products.
_MAX_FLOORS: Final = 16
_ENTRIES_PER_TERM: Final = 10  # Larger tables seldom come to fewer terms than they were made of.


def remainder(dividend: Expr, divisor: int) -> Expr:
    """Return `dividend mod divisor`, so that equal and mirrored remainders share an atom."""
    common = gcd(dividend.content(), divisor)
    if common == divisor:
        return constant(dividend.constant % divisor)
    modulus = divisor // common
    plain = _centred(dividend.divided(common) if common > 1 else dividend, modulus)
    leading = [c for c in plain.coefficients if 2 * c != modulus]
    if leading[0] > 0 if leading else 2 * plain.constant < modulus:
        found = combine(MOD, plain, constant(modulus))
    else:
        mirrored = _centred(violated(plain), modulus)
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
    while floors := [
        effort.atoms[k] for k in value.atom_keys() if effort.atoms[k].kind == FLOORDIV
    ]:
        atom = max(floors, key=lambda floor: floor.depth)
        multiple = atom.operands[0].minus(remainder(atom.operands[0], atom.divisor))
        value = replaced(value, atom, multiple, atom.divisor, effort)
    return value


def _with_floors(value: Polynomial, effort: Effort, limit: int) -> Polynomial:
    """Return the same function with floors for remainders, until it has over `limit` terms."""
    for key in value.atom_keys():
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
    kinds = {effort.atoms[key].kind for key in value.atom_keys()}
    if kinds.isdisjoint((FLOORDIV, MOD)) or len(value.terms) > _MAX_RESPELLED_TERMS:
        return value
    if MOD not in kinds and value.length() <= _SHORT:
        return value
    spellings = [value, tabulated(with_remainders(value, effort), effort)]
    if MOD in kinds and len(value.atom_keys()) <= _MAX_FLOORS:
        spellings.append(_with_floors(value, effort, 3 * len(value.terms)))
    return min(spellings, key=Polynomial.length)


def tabulated(value: Polynomial, effort: Effort) -> Polynomial:
    """Rewrite products of remainders of one expression as sums of them, where that is shorter.

    Any function of `n` with the period `q` is a combination of the `(n + r) mod q`.
    """
    families: dict[tuple[object, ...], list[Atom]] = {}
    for key in value.atom_keys():
        atom = effort.atoms[key]
        if atom.kind == MOD:
            families.setdefault(direction(_base(atom), 1), []).append(atom)
    for family in families.values():
        value = _Tabulator(family, effort).shortened(value)
    return value


def _base(atom: Atom) -> Expr:
    """Return the dividend of a remainder, without its constant and its common factor."""
    dividend = atom.operands[0]
    return dividend.shifted(-dividend.constant).divided(dividend.content())


class _Tabulator:
    """Rewrites the periodic functions of one expression, by way of their tables of values."""

    def __init__(self, family: list[Atom], effort: Effort) -> None:
        self._effort = effort
        self._base = _base(family[0])
        self._family = {atom.key: atom for atom in family}
        self._products: dict[Monomial, list[int]] = {(): [1]}

    def shortened(self, value: Polynomial) -> Polynomial:
        """Rewrite the products of short periods, and then those of longer ones."""
        tried = 1
        periods = self._periods(value)
        for limit in _PERIOD_LIMITS:
            if any(tried < period <= limit for period in periods.values()):
                rival = self._rewritten(value, [m for m, q in periods.items() if 1 < q <= limit])
                if rival is not None and rival.length() < value.length() + _PLAINER:
                    value, periods = rival, self._periods(rival)
            tried = limit
        return value

    def _periods(self, value: Polynomial) -> dict[Monomial, int]:
        self._effort.spend(1 + len(value.terms) // 10)
        found: dict[Monomial, int] = {}
        for monomial in value.terms:
            period = 1
            for key in monomial:
                if key in self._family:
                    period = lcm(period, self._family[key].divisor)
            found[monomial] = period
        return found

    def _rewritten(self, value: Polynomial, chosen: list[Monomial]) -> Polynomial | None:
        """Return `value` with some terms rewritten, or None if that plainly makes it longer."""
        kept = value.terms.copy()
        tables: dict[Monomial, dict[int, list[int]]] = {}
        entries = 0
        for monomial in chosen:
            table = self._product(tuple([key for key in monomial if key in self._family]))
            rest = tuple([key for key in monomial if key not in self._family])
            by_period, c = tables.setdefault(rest, {}), kept.pop(monomial)
            entries += 0 if len(table) in by_period else len(table)
            if entries > _ENTRIES_PER_TERM * len(chosen):
                return None
            self._effort.spend(1 + len(table) // 50)
            _add_table(by_period, [c * entry for entry in table])
        teeth = {rest: self._teeth(by_period) for rest, by_period in tables.items()}
        if sum([len(some) for some in teeth.values()]) > 2 * len(chosen):
            return None
        parts = [Polynomial(kept, value.denominator)]
        for rest, some in teeth.items():
            start = sum([table[0] for table in tables[rest].values()])
            parts.append(self._sum(start, some).times(Polynomial({rest: 1}, value.denominator)))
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

    def _teeth(self, tables: dict[int, list[int]]) -> list[tuple[int, int, int]]:
        """Return triples `(q, r, rise)`: the tables' sum rises by those with `n mod q = r`."""
        rises = {q: [table[n] - table[n - 1] for n in range(q)] for q, table in tables.items()}
        found: list[tuple[int, int, int]] = []
        while rises and (period := max(rises)) > 1:
            self._effort.spend(1 + period // 10)
            table = _thinned(rises.pop(period), rises)
            found.extend([(period, residue, rise) for residue, rise in enumerate(table) if rise])
        return found

    def _sum(self, start: int, teeth: list[tuple[int, int, int]]) -> Polynomial:
        """Return the periodic function with these rises, which is `start` at 0.

        `(n - r) mod q` rises by `1 - q` at `r`, and by 1 elsewhere. The 1s cancel in the total.
        """
        self._effort.spend(2 * len(teeth))
        scale = lcm(*[period for period, _, _ in teeth])
        total = Sum()
        for period, residue, rise in teeth:
            tooth = remainder(self._base.shifted(-residue), period).shifted(-(-residue % period))
            total.add(tooth, -rise * (scale // period))
        function = total.finish().shifted(start * scale)
        function.collect_atoms(self._effort.atoms)
        return Polynomial.of(function, scale)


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
    for key in value.atom_keys():
        atom = effort.atoms[key]
        if name not in from_atom(atom).all_atoms():
            continue
        if atom.kind == MOD:
            new = remainder(atom.operands[0].substitute({name: meaning}).canonical(), atom.divisor)
        else:
            new = from_atom(atom).substitute({name: meaning}).canonical()
        value = replaced(value, atom, new, 1, effort)
    return value
