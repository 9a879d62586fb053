"""A fast path for a union of a few linear pieces, which merges them and factors what they share."""

from __future__ import annotations

from typing import Final

from polyir.affine.algebra.conjunctions import direction, tidied
from polyir.affine.conditions import Condition, Constraint, all_of, any_of, conjunction
from polyir.affine.solve.solver import Point, Solver, holds_when_completed

MOST_MERGED: Final = 8  # Each pair is tried, so isl does better on more pieces.


class _Convex:
    """The constraints of a piece, and one of its points in the context."""

    def __init__(self, constraints: list[Constraint], point: Point) -> None:
        self.constraints, self.point = constraints, point


def coalesced(
    pieces: list[list[Constraint]], context: list[Constraint], names: list[str], solver: Solver
) -> list[list[Constraint]]:
    """Return tidy pieces with the same union in the context, no two of which merge plainly."""
    done: list[_Convex] = []
    pending = pieces[::-1]
    while pending:
        kept = tidied(pending.pop(), context, names, solver)
        point = None if kept is None else solver.find_point([conjunction(kept + context)])
        if kept is None or point is None:
            continue
        new = _Convex(kept, point)
        for index, old in enumerate(done):
            both = _merged(old, new, context, solver)
            if both is not None:
                done.pop(index)
                pending.append(both)
                break
        else:
            done.append(new)
    return [each.constraints for each in done]


def _merged(
    first: _Convex, second: _Convex, context: list[Constraint], solver: Solver
) -> list[Constraint] | None:
    """Return the constraints of either that hold on both, if those admit no other point."""
    ours, cut_ours = _sorted_by(first, second, context, solver)
    if not cut_ours:
        return first.constraints
    theirs, cut_theirs = _sorted_by(second, first, context, solver)
    if not cut_theirs:
        return second.constraints
    beyond = [conjunction(cut_ours).negated(), conjunction(cut_theirs).negated()]
    is_tight = solver.find_point([conjunction(ours + theirs + context), *beyond]) is None
    return ours + theirs if is_tight else None


def _sorted_by(
    piece: _Convex, other: _Convex, context: list[Constraint], solver: Solver
) -> tuple[list[Constraint], list[Constraint]]:
    """Return the inequalities of a piece that hold on all of another, and those that cut it."""
    valid: list[Constraint] = []
    cutting: list[Constraint] = []
    for constraint in piece.constraints:
        halves = [constraint]
        if constraint.is_equality:
            halves = [Constraint(constraint.expr.scaled(sign), False) for sign in (1, -1)]
        for half in halves:
            (valid if _holds_on(half, other, context, solver) else cutting).append(half)
    return valid, cutting


def _holds_on(half: Constraint, piece: _Convex, context: list[Constraint], solver: Solver) -> bool:
    for own in piece.constraints:
        sign = direction(own.expr, half.expr)
        if (
            sign > 0 or (sign and own.is_equality)
        ) and half.expr.constant >= sign * own.expr.constant:
            return True
    if not holds_when_completed(half, piece.point):
        return False
    return solver.find_point([conjunction(piece.constraints + context), half.negated()]) is None


def factored(pieces: list[list[Constraint]]) -> Condition:
    """Return the union of some pieces, with the constraints that all of them have in front."""
    if len(pieces) < 2:
        return any_of([conjunction(piece) for piece in pieces])
    shared: list[Constraint] = []
    for constraint in pieces[0]:
        if not constraint.is_equality and all(constraint in piece for piece in pieces[1:]):
            shared.append(constraint)
    rest = [conjunction([each for each in piece if each not in shared]) for piece in pieces]
    return all_of([conjunction(shared), any_of(rest)])
