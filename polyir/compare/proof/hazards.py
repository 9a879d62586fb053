"""Shows that B is defined wherever A is: each of its hazards never occurs, or A has it too."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import islpy

from polyir.affine.conditions import FALSE
from polyir.compare.proof.goals import Matcher
from polyir.compare.proof.sides import Side, Site
from polyir.polyhedral.dataflow import IN, OUT
from polyir.polyhedral.extraction import STATUS
from polyir.polyhedral.program import CellAccess, ModelHazard, Severity
from polyir.polyhedral.terms import Computed, Loaded, Term, Undefined, parts_of
from polyir.polyhedral.walker import is_on_poison


class Definedness:
    """The hazards of both programs, where the symbols are in a `context`."""

    def __init__(self, sides: tuple[Side, Side], context: Any) -> None:
        self._sides, self._context, self._spaces = sides, context, sides[0].spaces
        self._nowhere = islpy.Set.empty(context.get_space())

    def _instances(self, side: int, hazard: ModelHazard) -> Any:
        """Return the instances in which a hazard may occur."""
        if hazard.unwritten is not None:
            found = self._sides[side].flow.sources(hazard.unwritten).unwritten
        else:
            found = self._spaces.points(hazard.condition, hazard.scope.dims)
            found = found.intersect(self._spaces.domain(hazard.scope))
        return found.intersect_params(self._context)

    @cached_property
    def failing(self) -> Any:
        """The symbols at which an assertion of A surely fails."""
        found = self._nowhere
        for scope, condition in self._sides[0].program.failures:
            where = self._spaces.points(condition, scope.dims)
            found = found.union(where.intersect(self._spaces.domain(scope)).params())
        return found

    @cached_property
    def undefined(self) -> Any:
        """The symbols at which A is undefined, whatever the data."""
        found, program = self._nowhere, self._sides[0].program
        for hazard in () if program.may_fail else program.hazards:
            if hazard.severity is Severity.UNDEFINED and not hazard.guards:
                found = found.union(self._instances(0, hazard).params()).coalesce()
        return found.subtract(self.failing)

    def is_excused(self, symbols: Any) -> bool:
        """Return whether A is undefined at all of some values of the symbols."""
        return bool(symbols.intersect(self._context).is_subset(self.undefined))

    def is_vacuous(self) -> bool:
        """Return whether A is known to be undefined for every input."""
        return "undefined" in vars(self) and self.is_excused(self._context)

    def unmodelled(self) -> tuple[ModelHazard, Any] | None:
        """Return a place where either model may be wrong, with the symbols at which it is."""
        for side in (0, 1):
            for hazard in self._sides[side].program.hazards:
                if hazard.severity is Severity.UNMODELLED:
                    found = self._instances(side, hazard)
                    if not found.is_empty():
                        return hazard, found.params()
        return None

    def unmatched(self, matcher: Matcher) -> tuple[ModelHazard, Any] | None:
        """Return a hazard of B that A may lack, with the symbols at which that is so."""
        for hazard in self._sides[1].program.hazards:
            if is_on_poison(hazard) and not _may_be_poison(hazard.operands[0], self._sides[1]):
                continue
            left = self._instances(1, hazard)
            if left.is_empty() or self.is_excused(left.params()):
                continue
            for twin, pairs in self._suggestions(hazard, matcher):
                pairs = pairs.intersect_domain(self._instances(0, twin)).intersect_range(left)
                if not pairs.is_empty() and self._is_covered(twin, hazard, pairs, matcher):
                    left = left.subtract(pairs.range())
                    if left.is_empty():
                        break
            if not left.is_empty() and not self.is_excused(left.params()):
                return hazard, left.params().subtract(self.undefined)
        return None

    def _is_covered(
        self, first: ModelHazard, second: ModelHazard, pairs: Any, matcher: Matcher
    ) -> bool:
        """Return whether A's hazard has the operands of B's, and no guard that B's lacks.

        The same assertions must come before both, or A may stop at one that B has yet to reach.
        """

        def are_equal(one: Term, other: Term) -> bool:
            return matcher.prove(Site(one, first.scope), Site(other, second.scope), pairs)

        if len(first.operands) != len(second.operands):
            return False
        for guard, outcome in first.guards:
            if not any(outcome == way and are_equal(guard, other) for other, way in second.guards):
                return False
        if not all(map(are_equal, first.operands, second.operands)):
            return False
        status = self._sides[0].program.shared.get(STATUS)
        if status is None or not status.writes:
            return True
        return are_equal(self._status_at(0, first), self._status_at(1, second))

    def _status_at(self, side: int, hazard: ModelHazard) -> Term:
        status = self._sides[side].program.shared[STATUS]
        return Loaded(CellAccess(hazard.op, status, [], hazard.scope, hazard.position))

    def _suggestions(
        self, hazard: ModelHazard, matcher: Matcher
    ) -> Iterator[tuple[ModelHazard, Any]]:
        """Yield hazards of A with pairs of instances: those of the proof, or equal counters."""
        twins = [each for each in self._sides[0].program.hazards if each.cause == hazard.cause]
        for term, goal in [*matcher.watched.get(hazard.owner, ())] if hazard.owner else ():
            for twin in [each for each in twins if each.owner is term]:
                ours, theirs = twin.scope.dims, hazard.scope.dims
                pairs = _fitted(
                    _fitted(goal.pairs, IN, goal.first.dims, ours), OUT, goal.second.dims, theirs
                )
                yield twin, pairs
        line, scope = hazard.op.location().line(), hazard.scope
        theirs = self._spaces.function(scope.counters, scope.dims).reverse()
        for twin in sorted(twins, key=lambda each: abs(each.op.location().line() - line)):
            if len(twin.scope.counters) >= len(scope.counters):
                ours = self._spaces.function(
                    twin.scope.counters[: len(scope.counters)], twin.scope.dims
                )
                yield twin, ours.apply_range(theirs)


def _fitted(pairs: Any, kind: Any, dims: tuple[str, ...], wanted: tuple[str, ...]) -> Any:
    """Return a map with other dimensions on one side. It keeps those that are shared."""
    shared = sum(a == b for a, b in zip(dims, wanted, strict=False))
    return pairs.project_out(kind, shared, len(dims) - shared).add_dims(kind, len(wanted) - shared)


def _may_be_poison(term: Term, side: Side) -> bool:
    found, seen = [term], {term}
    for each in found:  # The list grows as we go.
        if isinstance(each, Undefined) or each.poison != FALSE:
            return True
        if isinstance(each, Computed) and each.operation.may_poison and not each.is_affine():
            return True
        more = list(parts_of(each))
        if isinstance(each, Loaded):
            more = [source.term for _, source in side.edges(each, each.access.scope)]
        found += [other for other in more if other not in seen]
        seen.update(more)
    return False
