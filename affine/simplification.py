"""Shorter conditions with the same points."""

from __future__ import annotations

from time import monotonic

from polyir.affine.conditions import (
    FALSE,
    TRUE,
    AllOf,
    Condition,
    Constraint,
    Junction,
    all_of,
    any_of,
)
from polyir.affine.isl import algebra as isl_algebra
from polyir.affine.solve.solver import Solver
from polyir.support.errors import UndecidedError


def simplified(
    condition: Condition, given: Condition, names: list[str], solver: Solver
) -> Condition:
    """Return a short condition that agrees with `condition` wherever `given` holds.

    Pruning keeps the user's spelling, so isl's gist is taken only if it is shorter.
    """
    condition = isl_algebra.without_quantifiers(condition, solver.deadline)
    given = isl_algebra.with_open_quantifiers(given, solver.deadline)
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
