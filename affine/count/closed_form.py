"""Turns guarded polynomials in the symbols, which add up to a count, into a tidy formula."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import combinations
from typing import NamedTuple

from polyir.affine.conditions import TRUE, Condition, Constraint, all_of, any_of, equal
from polyir.affine.count.formula import as_count
from polyir.affine.count.polynomial import NOTHING, Polynomial
from polyir.affine.count.summation import Part, as_conditions
from polyir.affine.expr import FLOORDIV, MOD, Atom, Expr, combine, constant, from_atom, variable
from polyir.affine.simplification import simplified
from polyir.affine.solve.solver import Solver
from polyir.affine.sympy_bridge import condition_to_sympy, expr_to_sympy
from polyir.support.errors import SetError
from polyir.support.interrupts import uninterrupted
from polyir.support.runtime import check_deadline

with uninterrupted():
    import sympy

_MAX_GUARDS = 500
_MAX_REGIONS = 12  # Beyond this, a sum of guarded terms is shorter than one list of cases.
_MAX_REGION_FLOORS = 3  # More make regions slow to find, and no easier to read.
_MAX_FACTORED_TERMS = 20  # Factoring cannot be interrupted.
_MAX_COMPARED_POINTS = 4


class _Case(NamedTuple):
    """The value of a count, or one term of it, where `guard` holds."""

    guard: Condition
    value: Polynomial


def closed_form(
    parts: Iterable[Part], atoms: dict[str, Atom], symbols: list[str], solver: Solver
) -> sympy.Expr:
    """Return the sum of `parts` as a piecewise sympy formula in the symbols."""
    terms = _collected(parts, solver)
    regions = _regions(terms, solver)
    groups = [[term] for term in terms] if regions is None else [_merged(regions, atoms, solver)]
    formulas = []
    for group in groups:
        cases = []
        for guard, value in group:
            check_deadline(solver.deadline)
            if regions is not None:
                guard = simplified(guard, TRUE, symbols, solver)
            cases.append((_formula(value, atoms), condition_to_sympy(guard)))
        formulas.append(sympy.Piecewise(*cases, (0, True)))
    return as_count(sympy.Add(*formulas))


def _collected(parts: Iterable[Part], solver: Solver) -> list[_Case]:
    totals: dict[Condition, Polynomial] = {}
    for part in parts:
        guard = _guard({_unfloored(row) for row in part.rows})
        if guard in totals or solver.find_point([guard]) is not None:
            totals[guard] = totals.get(guard, NOTHING).plus(part.weight)
        if len(totals) > _MAX_GUARDS:
            raise SetError(
                f"the count's closed form has over {_MAX_GUARDS} cases; give the symbols values"
            )
    return [_Case(guard, value) for guard, value in totals.items()]


def _guard(rows: set[Expr]) -> Condition:
    constraints: list[Condition] = []
    for row in sorted(rows, key=Expr.key):
        if row.scaled(-1) not in rows:
            constraints.append(Constraint(row, False))
        elif row.coefficients[0] < 0:
            constraints.append(Constraint(_as_remainder(row), True))
    return all_of(constraints)


def _as_remainder(zero: Expr) -> Expr:
    """Rewrite `e - d*floor((e + k)/d)` as `e mod d`: if `0 <= k < d`, they are 0 together."""
    for atom in zero.atoms:
        if atom.kind == FLOORDIV:
            multiple = zero.plus(from_atom(atom), atom.divisor)
            offset = atom.operands[0].minus(multiple)
            if not offset.atoms and 0 <= offset.constant < atom.divisor:
                return combine(MOD, multiple, constant(atom.divisor))
    return zero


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
        row = Constraint(row, False).tightened().expr


def _regions(terms: list[_Case], solver: Solver) -> list[_Case] | None:
    """Return disjoint cases with the same total, or None if they are too many."""
    atoms = all_of([term.guard for term in terms]).all_atoms()
    if sum(bool(atom.operands) for atom in atoms.values()) > _MAX_REGION_FLOORS:
        return None
    regions = [_Case(TRUE, NOTHING)]
    for guard, value in terms:
        refined = []
        for region in regions:
            check_deadline(solver.deadline)
            inside, outside = all_of([region.guard, guard]), all_of([region.guard, guard.negated()])
            if solver.find_point([inside]) is None:
                refined.append(region)
            elif solver.find_point([outside]) is None:
                refined.append(_Case(region.guard, region.value.plus(value)))
            else:
                refined += [_Case(inside, region.value.plus(value)), _Case(outside, region.value)]
        regions = refined
        if len(regions) > _MAX_REGIONS:
            return None
    return [region for region in regions if region.value.terms]


def _merged(regions: list[_Case], atoms: dict[str, Atom], solver: Solver) -> list[_Case]:
    """Give each region to another whose formula is right there too."""
    for region in regions.copy():
        if region not in regions:
            continue
        index = regions.index(region)
        for position, other in enumerate(regions):
            gap = _on_diagonal(region.value.plus(other.value, -1), region.guard, solver)
            if position != index and _vanishes(gap, region.guard, atoms, solver):
                regions[position] = _Case(any_of([other.guard, region.guard]), other.value)
                del regions[index]
                break
    return regions


def _on_diagonal(value: Polynomial, guard: Condition, solver: Solver) -> Polynomial:
    """Return `value` with one name for any two symbols that the guard makes equal."""
    for name, other in combinations(guard.variables(), 2):
        if value.mentions(name) and value.mentions(other):
            check_deadline(solver.deadline)
            if solver.find_point([guard, equal(variable(name), variable(other)).negated()]) is None:
                value = value.substitute(name, variable(other))
    return value


def _vanishes(value: Polynomial, guard: Condition, atoms: dict[str, Atom], solver: Solver) -> bool:
    """Return whether the guard leaves the symbols only a few points, and `value` is 0 at each."""
    exprs = {key: from_atom(atoms[key]) for monomial in value.terms for key in monomial}
    untried = [guard]
    for _ in range(_MAX_COMPARED_POINTS + 1):
        check_deadline(solver.deadline)
        point = solver.find_point(untried) if value.terms else None
        if point is None:
            return True
        names = all_of(as_conditions(list(exprs.values()))).variables()
        point = {name: point.get(name, 0) for name in names}
        found = value
        for key, expr in exprs.items():
            found = found.substitute(key, constant(expr.value_at(point)))
        if found.terms:
            return False
        here = [Constraint(from_atom(atoms[name]).shifted(-point[name]), True) for name in names]
        untried.append(any_of([equality.negated() for equality in here]))
    return False


def _formula(value: Polynomial, atoms: dict[str, Atom]) -> sympy.Expr:
    """Convert to sympy, factoring while floors are plain symbols so that their insides stay."""
    keys = sorted({key for monomial in value.terms for key in monomial})
    meanings = {key: expr_to_sympy(from_atom(atoms[key])) for key in keys}
    plain = {key: sympy.Dummy() if atoms[key].operands else meanings[key] for key in keys}
    terms = [sympy.Mul(c, *[plain[key] for key in monomial]) for monomial, c in value.terms.items()]
    total = sympy.Add(*terms) / value.denominator
    if len(terms) <= _MAX_FACTORED_TERMS and max(map(len, value.terms), default=0) > 1:
        total = sympy.factor(total)
    return total.xreplace({plain[key]: meanings[key] for key in keys if atoms[key].operands})
