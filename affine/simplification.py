"""Shorter conditions with the same points."""

from __future__ import annotations

from time import monotonic
from typing import Final

from polyir.affine.algebra.coalescing import MOST_MERGED, coalesced, factored
from polyir.affine.algebra.conjunctions import alternatives, inhabited, is_linear, tidied
from polyir.affine.conditions import (
    FALSE,
    TRUE,
    AllOf,
    Condition,
    Constraint,
    Junction,
    all_of,
    any_of,
    conjunction,
    plain_constraints,
)
from polyir.affine.isl import algebra as isl_algebra
from polyir.affine.solve.solver import Solver
from polyir.support.errors import UndecidedError

_WORTH_PRUNING: Final = 40  # Beyond this size, pruning isl's answer takes longer than isl did.


def simplified(
    condition: Condition, given: Condition, names: list[str], solver: Solver
) -> Condition:
    """Return a short condition that agrees with `condition` wherever `given` holds.

    Pruning keeps the user's spelling, so isl's gist is taken only if it is shorter.
    """
    pieces = None if solver.isl_only else alternatives(condition)
    if pieces is not None:
        found = _without_isl(pieces, given, names, solver)
        if found is not None:
            is_as_spelled = plain_constraints(found) is None and not condition.quantifier_depth()
            if is_as_spelled and _size(found) >= _size(condition):
                return _pruned(condition, [given], solver) if _is_nested(condition) else found
            return found
        if condition.quantifier_depth():
            condition = any_of([conjunction(piece) for piece in pieces])
    names = list(dict.fromkeys(names + condition.variables()))
    given = isl_algebra.with_open_quantifiers(given, solver.deadline)
    if condition.quantifier_depth():  # isl must remove them, so there is no spelling to keep.
        found = isl_algebra.gist(condition, given, names, solver.deadline)
        if set(found.variables()) <= set(condition.variables()):
            return found if _size(found) > _WORTH_PRUNING else _pruned(found, [given], solver)
        condition = isl_algebra.without_quantifiers(condition, solver.deadline)
    pruned = _pruned(condition, [given], solver)
    if _size(pruned) <= 2 or solver.find_point([given]) is None:
        return pruned
    try:
        halfway = (monotonic() + solver.deadline) / 2
        rival = _pruned(isl_algebra.gist(pruned, given, names, halfway), [given], solver)
    except UndecidedError:
        return pruned  # It is correct, though perhaps not the shortest.
    is_within = set(rival.variables()) <= set(condition.variables())
    return rival if is_within and _size(rival) < _size(pruned) else pruned


def _without_isl(
    pieces: list[list[Constraint]], given: Condition, names: list[str], solver: Solver
) -> Condition | None:
    """Return a short form of the union of some pieces, if few have points and those are linear."""
    context = plain_constraints(given)
    if context is None or not is_linear(context):
        return None
    for constraint in context:
        if constraint.is_equality:
            return None
    if len(pieces) > MOST_MERGED:
        pieces = inhabited(pieces, context, solver)
    for piece in pieces:
        if len(pieces) > MOST_MERGED or not is_linear(piece):
            return None
    if len(pieces) != 1:
        return factored(coalesced(pieces, context, names, solver))
    kept = tidied(pieces[0], context, names, solver)
    return FALSE if kept is None else conjunction(kept)


def _is_nested(condition: Condition) -> bool:
    """Return whether a condition is more than a union of conjunctions."""
    return isinstance(condition, AllOf) or condition.depth() > 2


def _pruned(condition: Condition, context: list[Condition], solver: Solver) -> Condition:
    """Drop the parts that `context` decides.

    A part of an `and` matters only where the others hold; of an `or`, only where they fail.
    """
    if solver.find_point([*context, condition]) is None:
        return FALSE
    if solver.find_point([*context, condition.negated()]) is None:
        return TRUE
    if isinstance(condition, Constraint):
        return condition.tightened()
    assert isinstance(condition, Junction)
    every, parts = isinstance(condition, AllOf), list(condition.parts)
    for index in range(len(parts) - 1, -1, -1):
        others = parts[:index] + parts[index + 1 :]
        others = others if every else [other.negated() for other in others]
        parts[index] = _pruned(parts[index], context + others, solver)
    return all_of(parts) if every else any_of(parts)


def _size(condition: Condition) -> int:
    if isinstance(condition, Junction):
        return sum([_size(part) for part in condition.parts])
    return 1 + len(condition.all_atoms())
