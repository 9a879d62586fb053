"""Chooses between summing a polyhedron and decomposing its cones.

Summing is quick and gives tidy formulas until it has to cut by residues or into slices, which
takes time in proportion to the coefficients. Cones cost only the logarithm of the coefficients,
but much more with each dimension. So the two take turns, with budgets that grow.
"""

from __future__ import annotations

from math import prod
from typing import Final, NamedTuple

from polyir.affine.count.barvinok import count_by_cones
from polyir.affine.count.effort import UNLIMITED, Effort
from polyir.affine.count.errors import OverBudgetError
from polyir.affine.count.inequalities import involves, slabs_of, tightened
from polyir.affine.count.polynomial import ONE
from polyir.affine.count.summation import Part, Summation
from polyir.affine.count.terms import collected, length_of, respelled

_FIRST_STEPS_FOR_NUMBER: Final = 1000
_FIRST_STEPS_FOR_FORMULA: Final = 20_000
_SMALL_BOX: Final = 1024
_STEPS_PER_POINT: Final = 120
_LONG: Final = 2500  # For a formula of this many characters, the other methods get a try.
_STEPS_FOR_RIVALS: Final = 40_000


class Counted(NamedTuple):
    """A polyhedron, and parts without variables that add up to its count."""

    whole: Part
    terms: list[Part]
    used_cones: bool


def terms_of(part: Part, has_symbols: bool, effort: Effort) -> list[Part]:
    """Return parts without variables, which add up to a polyhedron's count."""
    steps = _FIRST_STEPS_FOR_FORMULA if has_symbols else _first_steps_for_number(part)
    found = _summed(part, not has_symbols, steps, effort)
    if found is not None:
        return found
    core = Summation(effort, False).core(part)
    if core is None:
        return []
    factors = _independent(core)
    if len(core.names) < len(part.names) or len(factors) > 1:
        found = [Part([], [], core.weight)]
        for factor in factors:
            found = multiplied(found, terms_of(factor, has_symbols, effort), effort)
        return found
    while found is None:
        steps *= 3
        found = _decomposed(core, steps, effort)
        if found is None:
            found = _summed(core, True, steps // 2, effort)
    return found


def _first_steps_for_number(part: Part) -> int:
    """Return enough steps to visit every point of a small box: then no coefficient matters."""
    sizes = [size for size, row, _ in slabs_of(tightened(part.rows) or []) if len(row.atoms) == 1]
    volume = prod(sizes)
    return _FIRST_STEPS_FOR_NUMBER + (_STEPS_PER_POINT * volume if volume <= _SMALL_BOX else 0)


def shortest_terms(counted: list[Counted], effort: Effort) -> list[Part]:
    """Return collected terms for the total. Where they are long, the other method gets a try."""
    total = collected([term for each in counted for term in each.terms], effort)
    if length_of(total) <= _LONG:
        return total
    found: list[Part] = []
    for each in counted:
        terms = _tidied(total if len(counted) == 1 else collected(each.terms, effort), effort)
        if length_of(terms) * len(counted) > _LONG:
            terms = _shorter(each, terms, _STEPS_FOR_RIVALS // len(counted), effort)
        found.extend(terms)
    found = found if len(counted) == 1 else collected(found, effort)
    return found if length_of(found) < length_of(total) else total


def _shorter(counted: Counted, terms: list[Part], steps: int, effort: Effort) -> list[Part]:
    """Return `terms`, or shorter ones if the other method finds them within the steps."""
    core = Summation(effort, False).core(counted.whole)
    if core is None or not core.names:
        return terms
    if counted.used_cones:
        rival = _summed(core, True, steps // 8, effort)
    else:
        rival = _decomposed(core, steps, effort)
    if rival is None or length_of(rival) > 3 * length_of(terms):
        return terms
    rival = _tidied(collected(rival, effort), effort)
    return rival if length_of(rival) < length_of(terms) else terms


def _tidied(terms: list[Part], effort: Effort) -> list[Part]:
    return [Part([], term.rows, respelled(term.weight, term.rows, effort)) for term in terms]


def _summed(part: Part, may_cut: bool, steps: int, effort: Effort) -> list[Part] | None:
    effort.allow(steps)
    try:
        return Summation(effort, may_cut).count(part)
    except OverBudgetError:
        return None
    finally:
        effort.allow(UNLIMITED)


def _decomposed(part: Part, steps: int, effort: Effort) -> list[Part] | None:
    effort.allow(steps)
    try:
        return count_by_cones(part, effort)
    except OverBudgetError:
        return None
    finally:
        effort.allow(UNLIMITED)


def _independent(part: Part) -> list[Part]:
    """Split a part into unweighted ones that share no variable. All get the symbols' rows."""
    groups = [[name] for name in part.names]
    for row in part.rows:
        linked = [name for group in groups if involves(row, group) for name in group]
        if linked:
            groups = [*[group for group in groups if not involves(row, group)], linked]
    return [
        Part(
            [name for name in part.names if name in group],
            [row for row in part.rows if involves(row, group) or not involves(row, part.names)],
            ONE,
        )
        for group in groups or [[]]
    ]


def multiplied(left: list[Part], right: list[Part], effort: Effort) -> list[Part]:
    """Return the terms of the product of two sums."""
    found: list[Part] = []
    for a in left:
        for b in right:
            effort.spend(1 + len(a.weight.terms) * len(b.weight.terms) // 10)
            found.append(Part([], a.rows + b.rows, a.weight.times(b.weight)))
    return found if len(found) == 1 else collected(found, effort)
