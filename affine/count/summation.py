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

from polyir.affine.count.effort import Effort, as_conditions
from polyir.affine.count.errors import OverBudgetError
from polyir.affine.count.inequalities import Slab, involves, slabs_of, tightened, without_implied
from polyir.affine.count.lattices import kernel
from polyir.affine.count.polynomial import Polynomial
from polyir.affine.expr import FLOORDIV, Expr, combine, constant, from_atom, variable
from polyir.affine.solve import extent
from polyir.affine.solve.rows import dot
from polyir.affine.solve.solver import Point
from polyir.support.errors import UnboundedError

_FEW_PARTS = 12  # So few are cheaper to sum than to search for a better cut.


class Part(NamedTuple):
    """The sum of `weight` over the values of `names` that meet `rows`."""

    names: list[str]
    rows: list[Expr]
    weight: Polynomial


class Summation:
    """Sums parts. Unless it `may_cut`, cuts and cases on floors raise OverBudgetError."""

    def __init__(self, effort: Effort, may_cut: bool) -> None:
        self._effort = effort
        self._may_cut = may_cut

    def count(self, whole: Part) -> list[Part]:
        """Return parts without variables, which add up to the count. Raises UnboundedError."""
        found: list[Part] = []
        stack = [iter([whole])]
        while stack:
            part = next(stack[-1], None)
            if part is None:
                stack.pop()
                continue
            self._effort.spend(8 + len(part.rows) + len(part.weight.terms))
            tight = tightened(part.rows)
            if tight is not None:
                part = Part(part.names, tight, part.weight)
                if part.names:
                    stack.append(self._simpler(part))
                else:
                    found.append(part)
        return found

    def core(self, part: Part) -> Part | None:
        """Return a part without equalities, implied rows or tile indices, or None if it is empty.

        The weight must be a number, and stays one.
        """
        if self._effort.point(part.rows) is None:
            return None
        while True:
            tight = tightened(part.rows)
            assert tight is not None
            part = Part(part.names, tight, part.weight)
            flat = [slab for slab in _slabs(part) if slab.size == 1]
            step = self._solved(part, flat[0].row) if flat else self._without_tile(part)
            if step is None:
                part = self._without_redundant_rows(part)
                step = self._without_tile(part)
                if step is None:
                    return part
            part = step

    def _without_tile(self, part: Part) -> Part | None:
        """Drop a direction that only one slab bounds, if each line along it has as many points.

        In `0 <= 8t + i < n, 0 <= i < 8`, that is `(t, i) = (1, -8)`. Every line meets `t = 0` once.
        """
        for size, row, ceiling in _slabs(part):
            self._effort.spend(len(part.rows) * len(part.names) // 4)
            others = [other for other in part.rows if other is not row and other is not ceiling]
            slopes = [[other.coefficient(name) for name in part.names] for other in others]
            for line in kernel(slopes, len(part.names)):
                step = abs(dot([row.coefficient(name) for name in part.names], line))
                units = [name for k, name in enumerate(part.names) if abs(line[k]) == 1]
                if step and size % step == 0 and units:
                    rows = [r.plus(variable(units[0]), -r.coefficient(units[0])) for r in others]
                    weight = part.weight.times(Polynomial({(): size // step}))
                    return Part(_without(part.names, units[0]), rows, weight)
        return None

    def _simpler(self, part: Part) -> Iterator[Part]:
        """Yield parts with the same total, and fewer variables or coefficients closer to 1."""
        step = self._without_cases(part)
        if step is None:
            start = self._effort.point(part.rows)
            if start is None:
                return
            short = [s for s in _slabs(part) if len(s.row.atoms) == 1 and s.size <= _FEW_PARTS]
            if self._may_cut and short and all(_moduli(part, name) for name in part.names):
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
            self._effort.spend(len(part.rows))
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
        value.collect_atoms(self._effort.atoms)
        change = value.minus(variable(name))
        rows = [row.plus(change, c) if (c := row.coefficient(name)) else row for row in part.rows]
        return Part(part.names, rows, part.weight.substitute(name, value))

    def _without_redundant_rows(self, part: Part) -> Part:
        """Drop implied rows: `tile >= 0` rather than `i >= 0`, so the tile costs no cases."""
        strided = [name for name in part.names if _moduli(part, name)]
        suspects = [row for row in part.rows if involves(row, part.names)]
        suspects.sort(key=lambda row: (not involves(row, strided), len(row.atoms)))
        return Part(part.names, without_implied(part.rows, suspects, self._effort), part.weight)

    def _cases(self, part: Part, start: Point) -> Iterator[Part]:
        pairs, moduli = {}, {}
        for name in part.names:
            lower, upper, _ = _sides(part.rows, name)
            if not lower or not upper:
                raise UnboundedError("the set is unbounded")
            pairs[name], moduli[name] = len(lower) * len(upper), _moduli(part, name)
        name = min(reversed(part.names), key=lambda n: (prod(moduli[n].values()), pairs[n]))
        has_floors = any(abs(row.coefficient(name)) > 1 or row.depth() for row in part.rows)
        if not self._may_cut and has_floors and len(part.names) > 1:
            raise OverBudgetError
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

    def _ranges(self, part: Part, start: Point) -> Iterator[Slab]:
        conditions = as_conditions(part.rows) + self._effort.given
        for name in part.names:
            self._effort.spend(200)
            low, high = extent.value_range(conditions, variable(name), start, self._effort.solver)
            if low is not None and high is not None:
                row = variable(name).shifted(-low)
                yield Slab(high - low + 1, row, constant(high - low).minus(row))

    def _summed(self, part: Part, name: str) -> Iterator[Part]:
        """Sum over one variable, with a case for each pair of tightest bounds.

        Of bounds that tie, the earliest counts as the tightest, so the cases are disjoint.
        """
        lower, upper, others = _sides(part.rows, name)
        firsts, lasts = [_bound(row, name) for row in lower], [_bound(row, name) for row in upper]
        for bound in firsts + lasts:
            bound.collect_atoms(self._effort.atoms)
        if len(part.names) == 1:
            # Comparing the bounds as fractions keeps floors out of the guards.
            ordered = [[_shadow(row, rival, name) for rival in lower] for row in lower]
            reverse = [[_shadow(row, rival, name) for rival in upper] for row in upper]
        else:
            ordered = [[first.minus(rival) for rival in firsts] for first in firsts]
            reverse = [[rival.minus(last) for rival in lasts] for last in lasts]
        for i, first in enumerate(firsts):
            greatest = [gap.shifted(-int(k < i)) for k, gap in enumerate(ordered[i])]
            for j, last in enumerate(lasts):
                least = [gap.shifted(-int(k < j)) for k, gap in enumerate(reverse[j])]
                span = last.minus(first)
                if span.depth() and not involves(span, part.names):
                    span = _shadow(lower[i], upper[j], name)  # Where they differ, the sum is 0.
                rows = [*others, *greatest, *least, span]
                yield Part(_without(part.names, name), rows, part.weight.summed(name, first, last))


def _shadow(row: Expr, other: Expr, name: str) -> Expr:
    """Return a positive multiple of `other` at the fraction `name` for which `row` is 0."""
    step = row.coefficient(name)
    return other.scaled(abs(step)).plus(row, -other.coefficient(name) * (1 if step > 0 else -1))


def _without(names: list[str], name: str) -> list[str]:
    return [other for other in names if other != name]


def _slabs(part: Part) -> list[Slab]:
    return [slab for slab in slabs_of(part.rows) if involves(slab.row, part.names)]


def _slices(part: Part, slab: Slab) -> Iterator[Part]:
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
    for atom, coefficient in zip(dividend.atoms, dividend.coefficients, strict=True):
        if atom.kind == FLOORDIV and coefficient == 1:  # Two roundings down are one.
            rest = dividend.plus(from_atom(atom), -1).scaled(atom.divisor)
            return _quotient(rest.plus(atom.operands[0]), divisor * atom.divisor)
    return combine(FLOORDIV, dividend, constant(divisor)).canonical()
