"""Sums a polynomial over the integer points of a polyhedron, one variable at a time.

For `0 <= j <= i < n`: summing 1 over `j` leaves `i + 1` on `0 <= i < n`, and summing that
leaves `n*(n + 1)/2` on `n >= 1`. A variable with several bounds gives one case for each pair
that can be the tightest. Where a bound would divide another summed variable, the polyhedron
is first cut by residues or into slices, whichever gives fewer parts.

A row is an expression that is at least 0. No summed variable ever stands inside a division.
"""

from __future__ import annotations

from collections.abc import Iterator
from math import gcd, lcm, prod
from typing import NamedTuple

from polyir.affine.conditions import Condition, Constraint
from polyir.affine.count.polynomial import ONE, Polynomial
from polyir.affine.expr import FLOORDIV, Atom, Expr, combine, constant, variable
from polyir.affine.solve import extent
from polyir.affine.solve.solver import Point, Solver
from polyir.support.errors import UnboundedError
from polyir.support.runtime import check_deadline

_FEW_PARTS = 12  # So few are cheaper to sum than to search for a better cut.


class Part(NamedTuple):
    """The sum of `weight` over the values of `names` that meet `rows`."""

    names: list[str]
    rows: list[Expr]
    weight: Polynomial


class _Slab(NamedTuple):
    """The region `0 <= row < size`."""

    size: int
    row: Expr


def as_conditions(rows: list[Expr]) -> list[Condition]:
    """Return the constraint `row >= 0` for each row."""
    return [Constraint(row, False) for row in rows]


class Summation:
    """The state of one count: its solver, and the atoms that its weights mention."""

    def __init__(self, solver: Solver) -> None:
        self._solver = solver
        self.atoms: dict[str, Atom] = {}  # The weights mention only these.

    def count(self, names: list[str], rows: list[Expr]) -> Iterator[Part]:
        """Yield parts without variables, which add up to the count. Raises UnboundedError."""
        stack = [iter([Part(names, rows, ONE)])]
        while stack:
            check_deadline(self._solver.deadline)
            part = next(stack[-1], None)
            if part is None:
                stack.pop()
            elif (tight := _tightened(part.rows)) is not None:
                part = Part(part.names, tight, part.weight)
                if part.names:
                    stack.append(self._simpler(part))
                else:
                    yield part

    def _point(self, rows: list[Expr]) -> Point | None:
        check_deadline(self._solver.deadline)
        return self._solver.find_point(as_conditions(rows))

    def _simpler(self, part: Part) -> Iterator[Part]:
        """Yield parts with the same total, and fewer variables or coefficients closer to 1."""
        step = self._without_cases(part)
        if step is None:
            start = self._point(part.rows)
            if start is None:
                return
            short = [s for s in _slabs(part) if len(s.row.atoms) == 1 and s.size <= _FEW_PARTS]
            if short and all(_moduli(part, name) for name in part.names):
                yield from _slices(part, min(short, key=lambda slab: slab.size))
                return
            part = self._without_redundant_rows(part)
            step = self._without_cases(part)
            if step is None:
                yield from self._cases(part, start)
                return
        yield step

    def _without_cases(self, part: Part) -> Part | None:
        for slab in _slabs(part):
            if slab.size == 1:
                return self._solved(part, slab.row)
        easy = None
        for name in part.names:
            lower, upper, others = _sides(part.rows, name)
            if len(lower) == len(upper) == 1:
                width, step = lower[0].plus(upper[0]).shifted(1), lower[0].coefficient(name)
                if not (width.atoms or width.constant % step or part.weight.mentions(name)):
                    # A tile's index, or a quotient: as many values wherever the others are.
                    weight = part.weight.times(Polynomial({(): width.constant // step}))
                    return Part(_without(part.names, name), others, weight)
                if not _moduli(part, name):
                    easy = name
        return None if easy is None else next(self._summed(part, easy))

    def _solved(self, part: Part, zero: Expr) -> Part:
        """Eliminate a variable by an equality, after Euclid's algorithm has isolated one."""
        while True:
            check_deadline(self._solver.deadline)
            present = [name for name in part.names if zero.coefficient(name)]
            name = min(present, key=lambda other: abs(zero.coefficient(other)))
            pivot = zero.coefficient(name)
            if all(zero.coefficient(other) % pivot == 0 for other in present):
                part = self._substituted(part, name, _bound(zero, name))
                return Part(_without(part.names, name), part.rows, part.weight)
            value = variable(name)
            for other in _without(present, name):
                value = value.plus(variable(other), -(zero.coefficient(other) // pivot))
            part, zero = self._substituted(part, name, value), zero.substitute({name: value})

    def _substituted(self, part: Part, name: str, value: Expr) -> Part:
        value.collect_atoms(self.atoms)
        change = value.minus(variable(name))
        rows = [row.plus(change, c) if (c := row.coefficient(name)) else row for row in part.rows]
        return Part(part.names, rows, part.weight.substitute(name, value))

    def _without_redundant_rows(self, part: Part) -> Part:
        """Drop implied rows: `tile >= 0` rather than `i >= 0`, so the tile costs no cases."""
        strided = [name for name in part.names if _moduli(part, name)]
        rows = part.rows
        for row in sorted(rows, key=lambda r: (not _involves(r, strided), len(r.atoms))):
            others = [other for other in rows if other is not row]
            if _involves(row, part.names):
                if self._point([*others, row.scaled(-1).shifted(-1)]) is None:
                    rows = others
        return Part(part.names, rows, part.weight)

    def _cases(self, part: Part, start: Point) -> Iterator[Part]:
        pairs, moduli = {}, {}
        for name in part.names:
            lower, upper, _ = _sides(part.rows, name)
            if not lower or not upper:
                raise UnboundedError("the set is unbounded")
            pairs[name], moduli[name] = len(lower) * len(upper), _moduli(part, name)
        name = min(reversed(part.names), key=lambda n: (prod(moduli[n].values()), pairs[n]))
        if not moduli[name]:
            yield from self._summed(part, name)
            return
        residues = pairs[name] * prod(moduli[name].values())
        slabs = _slabs(part)
        if min([residues] + [slab.size for slab in slabs]) > _FEW_PARTS:
            slabs.extend(self._ranges(part, start))
        thinnest = min(slabs, key=lambda slab: slab.size, default=None)
        if thinnest is not None and thinnest.size <= residues:
            yield from _slices(part, thinnest)
            return
        other, modulus = next(iter(moduli[name].items()))
        for residue in range(modulus):
            yield self._substituted(part, other, variable(other).scaled(modulus).shifted(residue))

    def _ranges(self, part: Part, start: Point) -> Iterator[_Slab]:
        conditions = as_conditions(part.rows)
        for name in part.names:
            check_deadline(self._solver.deadline)
            low, high = extent.value_range(conditions, variable(name), start, self._solver)
            if low is not None and high is not None:
                yield _Slab(high - low + 1, variable(name).shifted(-low))

    def _summed(self, part: Part, name: str) -> Iterator[Part]:
        """Sum over one variable, with a case for each pair of tightest bounds.

        Of bounds that tie, the earliest counts as the tightest, so the cases are disjoint.
        """
        lower, upper, others = _sides(part.rows, name)
        firsts, lasts = [_bound(row, name) for row in lower], [_bound(row, name) for row in upper]
        for bound in firsts + lasts:
            bound.collect_atoms(self.atoms)
        for i, first in enumerate(firsts):
            greatest = [first.minus(rival).shifted(-int(k < i)) for k, rival in enumerate(firsts)]
            for j, last in enumerate(lasts):
                least = [rival.minus(last).shifted(-int(k < j)) for k, rival in enumerate(lasts)]
                rows = [*others, *greatest, *least, last.minus(first)]
                yield Part(_without(part.names, name), rows, part.weight.summed(name, first, last))


def _without(names: list[str], name: str) -> list[str]:
    return [other for other in names if other != name]


def _involves(row: Expr, names: list[str]) -> bool:
    return any(atom.key in names for atom in row.atoms)


def _direction(row: Expr, sign: int) -> tuple[object, ...]:
    return *[atom.key for atom in row.atoms], *[sign * c for c in row.coefficients]


def _tightened(rows: list[Expr]) -> list[Expr] | None:
    """Return the strongest row in each direction, reduced, or None if they plainly conflict."""
    best: dict[tuple[object, ...], Expr] = {}
    for row in rows:
        if row.atoms:
            common = row.content()
            row = row.divided(common) if common > 1 else row
            direction = _direction(row, 1)
            if direction not in best or row.constant < best[direction].constant:
                best[direction] = row
        elif row.constant < 0:
            return None
    for row in best.values():
        opposite = best.get(_direction(row, -1))
        if opposite is not None and row.constant + opposite.constant < 0:
            return None
    return list(best.values())


def _slabs(part: Part) -> list[_Slab]:
    ceilings = {_direction(row, -1): row for row in part.rows if row.coefficients[0] < 0}
    return [
        _Slab(row.constant + ceiling.constant + 1, row)
        for row in part.rows
        if (ceiling := ceilings.get(_direction(row, 1))) and _involves(row, part.names)
    ]


def _slices(part: Part, slab: _Slab) -> Iterator[Part]:
    for value in range(slab.size):
        zero = slab.row.shifted(-value)
        yield Part(part.names, [*part.rows, zero, zero.scaled(-1)], part.weight)


def _sides(rows: list[Expr], name: str) -> tuple[list[Expr], list[Expr], list[Expr]]:
    """Return the rows that bound a variable from below, from above, and not at all."""
    sides: tuple[list[Expr], list[Expr], list[Expr]] = ([], [], [])
    for row in rows:
        coefficient = row.coefficient(name)
        sides[0 if coefficient > 0 else 1 if coefficient else 2].append(row)
    return sides


def _moduli(part: Part, name: str) -> dict[str, int]:
    """Return the moduli of other variables whose residues make this one's bounds linear."""
    found: dict[str, int] = {}
    for row in part.rows:
        step = abs(row.coefficient(name))
        for other in part.names if step > 1 else ():
            modulus = step // gcd(step, row.coefficient(other))
            if modulus > 1:
                found[other] = lcm(found.get(other, 1), modulus)
    return found


def _bound(row: Expr, name: str) -> Expr:
    """Return the first or the last value of a variable that meets the row."""
    step = row.coefficient(name)
    rest = row.plus(variable(name), -step)
    return _quotient(rest, step).scaled(-1) if step > 0 else _quotient(rest, -step)


def _quotient(dividend: Expr, divisor: int) -> Expr:
    """Return a floor quotient, written with `n` rather than `-n` so that equal ones cancel."""
    if divisor == 1:
        return dividend
    if next((c for c in dividend.coefficients if c % divisor), 0) < 0:
        return _quotient(dividend.scaled(-1).shifted(divisor - 1), divisor).scaled(-1)
    return combine(FLOORDIV, dividend, constant(divisor)).canonical()
