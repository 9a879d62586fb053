"""Tidies the terms of a count: parts without variables, whose rows are guards on the symbols."""

from __future__ import annotations

from polyir.affine.count.effort import Effort
from polyir.affine.count.inequalities import slabs_of, tightened, without_implied
from polyir.affine.count.polynomial import Polynomial, total_of
from polyir.affine.count.remainders import replaced, shortest
from polyir.affine.count.summation import Part
from polyir.affine.expr import FLOORDIV, MOD, Expr, constant, from_atom


def collected(terms: list[Part], effort: Effort) -> list[Part]:
    """Return terms with the same total, whose guards differ, can hold, and have no idle row."""
    guarded: list[Part] = []
    for term in terms:
        effort.spend(len(term.rows))
        rows = tightened([_unfloored(row) for row in term.rows])
        if rows is not None:
            guarded.append(Part([], rows, term.weight))
    found: list[Part] = []
    for term in _added_up(guarded):
        if effort.point(term.rows) is not None:
            suspects = sorted(term.rows, key=lambda row: (-row.depth(), -len(row.atoms)))
            found.append(Part([], without_implied(term.rows, suspects, effort), term.weight))
    return _added_up(found)


def _added_up(terms: list[Part]) -> list[Part]:
    """Add up the terms that have the same rows, and drop those that come to nothing."""
    if len(terms) == 1:
        return terms if terms[0].weight.terms else []
    alike: dict[frozenset[Expr], list[Part]] = {}
    for term in terms:
        alike.setdefault(frozenset(term.rows), []).append(term)
    totals = [Part([], some[0].rows, total_of([t.weight for t in some])) for some in alike.values()]
    return [term for term in totals if term.weight.terms]


def _unfloored(row: Expr) -> Expr:
    """Rewrite the row `floor(e/d) >= k` as `e >= d*k`."""
    while True:
        floors = [atom for atom in row.atoms if atom.operands]
        if len(floors) != 1 or floors[0].kind != FLOORDIV:
            return row
        atom, sign = floors[0], row.coefficient(floors[0].key)
        if abs(sign) != 1:
            return row
        rest = row.plus(from_atom(atom), -sign).scaled(atom.divisor)
        row = rest.plus(atom.operands[0], sign).shifted(0 if sign > 0 else atom.divisor - 1)
        row = row.divided(row.content()) if row.atoms else row


def respelled(value: Polynomial, rows: list[Expr], effort: Effort) -> Polynomial:
    """Return a short polynomial that equals `value` wherever the rows and assumptions hold."""
    rows = rows + effort.given_rows
    for floor in [atom for row in rows for atom in row.atoms if atom.kind == FLOORDIV]:
        excess = floor.operands[0].plus(from_atom(floor), -floor.divisor)
        rows.extend([excess, excess.scaled(-1).shifted(floor.divisor - 1)])
    slabs = slabs_of(tightened(rows) or [])
    ranges = {
        row.atoms[0].key: (-row.constant, ceiling.constant)
        for _, row, ceiling in slabs
        if len(row.atoms) == 1
    }
    zeros = [row for size, row, _ in slabs if size == 1]
    for key in value.atom_keys() if slabs else []:
        atom = effort.atoms[key]
        dividend = atom.operands[0] if atom.operands else from_atom(atom)
        divisor = atom.divisor or 1
        rest = _linear_remainder(dividend, divisor, ranges, zeros)
        if rest is not None and atom.kind == MOD:
            value = replaced(value, atom, rest, 1, effort)
        elif rest is not None and dividend.minus(rest) != from_atom(atom):
            value = replaced(value, atom, dividend.minus(rest), divisor, effort)
    return shortest(value, effort)


def _linear_remainder(
    dividend: Expr, divisor: int, ranges: dict[str, tuple[int, int]], zeros: list[Expr]
) -> Expr | None:
    """Return a remainder without its division, if the atoms' ranges or the zeros settle that."""
    if all(atom.key in ranges for atom in dividend.atoms):
        low = high = dividend.constant
        for index, atom in enumerate(dividend.atoms):
            ends = [dividend.coefficients[index] * end for end in ranges[atom.key]]
            low, high = low + min(ends), high + max(ends)
        if low // divisor == high // divisor:
            return dividend.shifted(-(low // divisor) * divisor)
    for zero in zeros:
        for index, atom in enumerate(zero.atoms):
            if not atom.operands and abs(zero.coefficients[index]) == 1:
                times = dividend.coefficient(atom.key) * zero.coefficients[index]
                dividend = dividend.plus(zero, -times)
                break
    return None if dividend.content() % divisor else constant(dividend.constant % divisor)


def length_of_rows(rows: list[Expr]) -> int:
    """Return about how many characters a guard takes to write."""
    return sum([len(row.key()) + 6 for row in rows])


def length_of(terms: list[Part]) -> int:
    """Return about how many characters some terms take to write as a sum."""
    return sum([26 + length_of_rows(term.rows) + term.weight.length() for term in terms])
