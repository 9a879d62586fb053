"""Turns guarded polynomials in the symbols, which make up a count, into a tidy formula."""

from __future__ import annotations

from typing import Any

from polyir.affine.conditions import Constraint
from polyir.affine.count.effort import UNLIMITED, Effort
from polyir.affine.count.errors import OverBudgetError
from polyir.affine.count.formula import as_count
from polyir.affine.count.inequalities import slabs_of
from polyir.affine.count.methods import multiplied
from polyir.affine.count.nodes import NodeMaker, junction, piecewise, product_of, sum_of
from polyir.affine.count.polynomial import ONE
from polyir.affine.count.regions import Arrangement, Case
from polyir.affine.count.summation import Part
from polyir.affine.count.terms import collected, length_of, length_of_rows, respelled
from polyir.affine.expr import FLOORDIV, MOD, Expr, combine, constant, from_atom
from polyir.support.errors import SetError
from polyir.support.interrupts import uninterrupted

with uninterrupted():
    import sympy

_MAX_LENGTH = 500_000
_MAX_CASES = 64  # Under `lambdify` they nest, and Python limits that.
_MAX_MULTIPLIED_TERMS = 4
_MAX_MULTIPLIED_MONOMIALS = 32
_MAX_SCALED_TERMS = 12  # A factor of one monomial is multiplied into this many terms.
_SHORT = 400  # Up to this many characters, one list of cases is preferred to a shorter sum.
_STEPS_FOR_CASES = 2000
_STEPS_PER_CHARACTER = 3
_MAX_STEPS_FOR_CASES = 30_000


def closed_form(products: list[list[list[Part]]], symbols: list[str], effort: Effort) -> sympy.Expr:
    """Return a sum of products of sums of collected terms, as a formula in the symbols."""
    if sum(length_of(terms) for factors in products for terms in factors) > _MAX_LENGTH:
        raise SetError(
            f"the count's closed form has over {_MAX_LENGTH:,} characters; give the symbols values"
        )
    maker = NodeMaker(effort)
    sums: list[list[Part]] = []
    formulas = []
    for factors in [_multiplied_out(factors, effort) for factors in products if all(factors)]:
        if len(factors) == 1:
            sums.append(factors[0])
        else:
            formulas.append(product_of([_formula(f, symbols, maker, effort) for f in factors]))
    terms = sums[0] if len(sums) == 1 else collected([t for some in sums for t in some], effort)
    return as_count(sum_of([*formulas, _formula(terms, symbols, maker, effort)]))


def _multiplied_out(factors: list[list[Part]], effort: Effort) -> list[list[Part]]:
    """Multiply the small factors together, and leave those whose product would be long."""
    if len(factors) == 1:
        return factors
    small, large = [Part([], [], ONE)], []
    for terms in sorted(factors, key=length_of):
        is_small = (
            len(small) * len(terms) <= _MAX_MULTIPLIED_TERMS
            and _monomials(small) * _monomials(terms) <= _MAX_MULTIPLIED_MONOMIALS
        )
        if is_small or (len(small) == _monomials(small) == 1 and len(terms) <= _MAX_SCALED_TERMS):
            small = multiplied(small, terms, effort)
        else:
            large.append(terms)
    small = collected(small, effort)
    return large if small == [Part([], [], ONE)] else [small, *large]


def _monomials(terms: list[Part]) -> int:
    return sum(len(term.weight.terms) for term in terms)


def _formula(terms: list[Part], symbols: list[str], maker: NodeMaker, effort: Effort) -> Any:
    """Return the total of some terms as one list of cases, or as a sum if that is much shorter."""
    if effort.given and len(terms) == 1:
        terms = [_without_idle_rows(terms[0], effort)]
    cases = _cases(terms, symbols, length_of(terms), effort) if len(terms) > 1 else None
    if cases is None or _length(cases) > _SHORT:
        apart = [Part([], term.rows, respelled(term.weight, term.rows, effort)) for term in terms]
        if cases is None or _length(cases) > length_of(apart):
            lone = [Case([term.rows], term.weight) for term in apart if term.weight.terms]
            return sum_of([_piecewise([case], maker) for case in lone])
    return _piecewise(cases, maker)


def _without_idle_rows(term: Part, effort: Effort) -> Part:
    """Drop each row that fails only where the weight is 0 anyway, as `n >= 1` given `n >= 0`."""
    rows = term.rows
    for row in term.rows:
        others = [each for each in rows if each is not row]
        plain = [atom for atom in row.atoms if not atom.operands]
        if plain and effort.point([*others, row.scaled(-1).shifted(-2)]) is None:
            factor = row.coefficient(plain[0].key)
            rest = from_atom(plain[0]).scaled(factor).minus(row).shifted(-1)
            edge = rest.scaled(1 if factor > 0 else -1)
            if not term.weight.substitute(plain[0].key, edge, abs(factor)).terms:
                rows = others
    return Part(term.names, rows, term.weight)


def _cases(terms: list[Part], symbols: list[str], length: int, effort: Effort) -> list[Case] | None:
    """Return one list of cases for the total, or None if that takes more than it could save."""
    effort.allow(min(_STEPS_FOR_CASES + _STEPS_PER_CHARACTER * length, _MAX_STEPS_FOR_CASES))
    try:
        arrangement = Arrangement(symbols, effort)
        for term in terms:
            arrangement.add(term)
        cases = arrangement.cases()
        if len(cases) > _MAX_CASES:
            return None
        return [
            Case(g, respelled(value, g[0] if len(g) == 1 else [], effort)) for g, value in cases
        ]
    except OverBudgetError:
        return None
    finally:
        effort.allow(UNLIMITED)


def _length(cases: list[Case]) -> int:
    return sum(6 + value.length() + sum(map(length_of_rows, guards)) for guards, value in cases)


def _piecewise(cases: list[Case], maker: NodeMaker) -> Any:
    pairs = []
    for guards, value in cases:
        options = [junction(sympy.And, [*map(maker.relation, _constraints(g))]) for g in guards]
        condition = sympy.true if [] in guards else junction(sympy.Or, options)
        pairs.append((maker.polynomial(value, guards[0]), condition))
    return piecewise(pairs)


def _constraints(rows: list[Expr]) -> list[Constraint]:
    """Return a guard as people write it, with equalities and remainders."""
    found = []
    for size, row, ceiling in slabs_of(rows):
        if size == 1:
            rows = [other for other in rows if other is not row and other is not ceiling]
            found.append(_with_remainder(row, True))
    return list(dict.fromkeys(found + [_with_remainder(row, False) for row in rows]))


def _with_remainder(row: Expr, is_equality: bool) -> Constraint:
    """Return the row's constraint, as one on `e mod d` if it bounds `e - d*floor(e/d)`."""
    for atom, c in zip(row.atoms, row.coefficients, strict=True):
        if atom.kind != FLOORDIV or abs(c) != atom.divisor:
            continue
        sign, dividend, divisor = -c // atom.divisor, atom.operands[0], constant(atom.divisor)
        rest = row.plus(from_atom(atom), -c).plus(dividend, -sign)
        if rest.atoms:
            continue
        bound = -sign * rest.constant
        is_last = bound == (atom.divisor - 1 if sign > 0 else 0)
        if (is_equality or is_last) and 0 <= bound < atom.divisor:
            plain = combine(MOD, dividend.shifted(-dividend.constant), divisor)
            return Constraint(plain.shifted(-((bound - dividend.constant) % atom.divisor)), True)
        return Constraint(rest.plus(combine(MOD, dividend, divisor), sign), is_equality)
    return Constraint(row, is_equality)
