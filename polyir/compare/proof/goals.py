"""Proves that terms of two programs are equal on a relation between their instances.

A goal on two ops needs the ops to agree, and then their operands. A goal on a load follows the
dataflow. A pair that is met again is assumed, which is sound by induction on the order of
execution, and its relation is widened to an affine hull so that the search ends. This follows
Verdoolaege, Janssens and Bruynooghe (TOPLAS 2012).
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, Final, NamedTuple

from polyir.affine.conditions import FALSE
from polyir.compare.proof import algebra
from polyir.compare.proof.sides import Side, Site
from polyir.polyhedral.dataflow import IN, OUT
from polyir.polyhedral.program import ModelScope
from polyir.polyhedral.terms import (
    Choice,
    Computed,
    Initial,
    Input,
    Literal,
    Loaded,
    Term,
    Undefined,
)

_EXACT_COPIES: Final = (
    12  # A chain of copies, as in a shift register, is followed this far exactly.
)
_EXACT_VISITS: Final = 6  # A patient search widens only after so many visits.
_RETRIES: Final = 4000  # After so many failures, a search tries no more alternatives.


class Goal(NamedTuple):
    """The instances of two scopes, and the `pairs` of them on which some terms must be equal.

    `done` has the pairs of terms that are proved or assumed on them.
    """

    first: ModelScope
    second: ModelScope
    pairs: Any
    done: dict[tuple[Term, Term], None]

    def place(self, side: int) -> ModelScope:
        """Return A's scope for 0, and B's for 1."""
        return self.second if side else self.first


class Mismatch(NamedTuple):
    """Two terms that could not be matched, with the values of the symbols at which that is so."""

    first: Term
    second: Term
    symbols: Any
    loads: tuple[Loaded | None, ...]  # These were the last to be followed in A and in B.


class Matcher:
    """One search for a proof. `is_excused` tells whether A is undefined on a set of symbols."""

    def __init__(
        self,
        sides: tuple[Side, Side],
        context: Any,
        is_excused: Callable[[Any], bool],
        reassociates: bool,
        is_patient: bool,
    ) -> None:
        self._sides, self._context, self._is_excused = sides, context, is_excused
        self._reassociates, self._is_patient = reassociates, is_patient
        self._assumed: dict[tuple[Site, Site], tuple[Any, int]] = {}
        self._trail: list[tuple[dict[Any, Any], Any, Any]] = []
        self._failures = 0
        self._loads: list[Loaded | None] = [None, None]
        self.mismatch: Mismatch | None = None
        self.has_widened = self.has_regrouped_floats = False
        self.watched: dict[Term, list[tuple[Term, Goal]]] = {}  # It notes the matches of B's terms.

    def prove(self, first: Site, second: Site, pairs: Any) -> bool:
        """Return whether B's term refines A's on some pairs of their instances."""
        self.mismatch = None
        return pairs.is_empty() or self._attempt(lambda: self._visit(first, second, pairs))

    def _set(self, table: dict[Any, Any], key: Any, value: Any) -> None:
        self._trail.append((table, key, table.get(key, self)))
        table[key] = value

    def _attempt(self, search: Callable[[], bool]) -> bool:
        """Run a search, and if it fails, take back all that it assumed."""
        mark, earlier = len(self._trail), self.mismatch
        if search():
            self.mismatch = earlier
            return True
        while len(self._trail) > mark:
            table, key, old = self._trail.pop()
            if old is self:
                del table[key]
            else:
                table[key] = old
        self._failures += 1
        return False

    def _visit(self, first: Site, second: Site, pairs: Any) -> bool:
        """Prove a pair that a load has led to, unless it is assumed already."""
        is_copy = any(isinstance(site.term, Loaded | Choice) for site in (first, second))
        if is_copy or isinstance(first.term, Computed) or isinstance(second.term, Computed):
            known, visits = self._assumed.get((first, second), (None, 0))
            if known is not None and pairs.is_subset(known):
                return True
            known = pairs if known is None else known.union(pairs).coalesce()
            if visits >= (_EXACT_COPIES if is_copy else _EXACT_VISITS if self._is_patient else 1):
                pairs = known = self._widened(known, first.place, second.place)
            self._set(self._assumed, (first, second), (known, visits + 1))
        return self._equal(first.term, second.term, Goal(first.place, second.place, pairs, {}))

    def _widened(self, pairs: Any, first: ModelScope, second: ModelScope) -> Any:
        self.has_widened, spaces = True, self._sides[0].spaces
        hull = pairs.affine_hull().to_map().intersect_params(self._context)
        hull = hull.intersect_domain(spaces.domain(first)).intersect_range(spaces.domain(second))
        return hull if pairs.is_subset(hull) else hull.union(pairs)

    def _equal(self, first: Term, second: Term, goal: Goal) -> bool:
        if (first, second) in goal.done or isinstance(first, Undefined):
            return True
        if second in self.watched:
            self.watched[second].append((first, goal))
        if isinstance(first, Literal) and isinstance(second, Literal):
            is_same = first.bits == second.bits and first.type.width == second.type.width
            return is_same or self._fail(first, second, goal.pairs)
        if not self._compare(first, second, goal):
            return False
        self._set(goal.done, (first, second), None)
        return True

    def _compare(self, first: Term, second: Term, goal: Goal) -> bool:
        if first.is_affine() and second.is_affine() and first.type.width == second.type.width:
            left = self._affine_differences(first, second, goal)
            if left.is_empty():
                return True
            if first.poison == FALSE == second.poison and not self._is_derived(first, second):
                return self._fail(first, second, left)
            goal = goal._replace(pairs=left, done={})
        if isinstance(first, Choice):
            return all(self._equal(t, second, g) for t, g in self._branches(first, 0, goal))
        if isinstance(second, Choice):
            return all(self._equal(first, t, g) for t, g in self._branches(second, 1, goal))
        if isinstance(first, Loaded) or isinstance(second, Loaded):
            sites = Site(first, goal.first), Site(second, goal.second)
            return all(self._visit(*found) for found in self._followed(*sites, goal.pairs))
        if isinstance(first, Input) and isinstance(second, Input) and first.key == second.key:
            return True
        if isinstance(first, Initial) and isinstance(second, Initial):
            if first.array.key == second.array.key:
                same = goal.pairs
                for axis in range(len(goal.first.dims)):
                    same = same.equate(IN, axis, OUT, axis)
                goal = goal._replace(pairs=goal.pairs.subtract(same), done={})
                if goal.pairs.is_empty():
                    return True
        if isinstance(first, Computed) and isinstance(second, Computed):
            if self._match(first, second, goal):
                return True
        return self._by_algebra(first, second, goal)

    def _is_derived(self, first: Term, second: Term) -> bool:
        """A symbol may stand for a load or an op, which then may match another as it stands."""
        return isinstance(first, Loaded | Computed) and isinstance(second, Loaded | Computed)

    def _affine_differences(self, first: Term, second: Term, goal: Goal) -> Any:
        ours = self._sides[0].affine(first, goal.first)
        theirs = self._sides[1].affine(second, goal.second)
        pairs = goal.pairs if first.poison == FALSE else goal.pairs.intersect_domain(ours.domain())
        return pairs.subtract(ours.apply_range(theirs.reverse()))

    def _branches(self, choice: Choice, side: int, goal: Goal) -> Iterator[tuple[Term, Goal]]:
        dims, spaces = goal.place(side).dims, self._sides[side].spaces
        for condition, term in (
            (choice.condition, choice.first),
            (choice.condition.negated(), choice.second),
        ):
            pairs = _restricted(goal.pairs, side, spaces.points(condition, dims))
            if not pairs.is_empty():
                yield term, goal._replace(pairs=pairs, done={})

    def _followed(self, first: Site, second: Site, pairs: Any) -> Iterator[tuple[Site, Site, Any]]:
        """Follow A's load, or B's; or both, if that skips no pair that could come round again."""
        if isinstance(first.term, Loaded):
            for edge, source in self._sides[0].edges(first.term, first.place):
                moved = pairs.apply_domain(edge)
                if moved.is_empty() or isinstance(source.term, Undefined):
                    continue
                self._loads[0] = first.term
                if isinstance(second.term, Loaded) and not isinstance(source.term, Loaded | Choice):
                    yield from self._followed(source, second, moved)
                else:
                    yield source, second, moved.coalesce()
        elif isinstance(second.term, Loaded):
            for edge, source in self._sides[1].edges(second.term, second.place):
                moved = pairs.apply_range(edge)
                if not moved.is_empty():
                    self._loads[1] = second.term
                    yield first, source, moved.coalesce()

    def _all_equal(self, first: tuple[Term, ...], second: tuple[Term, ...], goal: Goal) -> bool:
        """Prove the operands in order of their cost, so that a wrong pairing fails early."""
        pairs = sorted(zip(first, second, strict=True), key=lambda pair: sum(map(_cost, pair)))
        return self._attempt(lambda: all(self._equal(a, b, goal) for a, b in pairs))

    def _match(self, first: Computed, second: Computed, goal: Goal) -> bool:
        ours, theirs = first.operation, second.operation
        if ours.key != theirs.key or len(first.operands) != len(second.operands):
            return False
        if not theirs.flags <= ours.flags and "fast" not in ours.flags:
            return False
        if self._all_equal(first.operands, second.operands, goal):
            return True
        may_swap = ours.is_commutative and self._failures < _RETRIES
        return may_swap and self._all_equal(first.operands, second.operands[::-1], goal)

    def _fail(self, first: Term, second: Term, pairs: Any) -> bool:
        if pairs.is_empty() or self._is_excused(pairs.params()):
            return True
        self.mismatch = self.mismatch or Mismatch(first, second, pairs.params(), (*self._loads,))
        return False

    def _by_algebra(self, first: Term, second: Term, goal: Goal) -> bool:
        """Prove what constants and identities can of a goal, part by part."""
        if self._failures >= _RETRIES:
            return self._fail(first, second, goal.pairs)
        pairs = self._unequal_constants(first, second, goal)
        for side, term in enumerate((first, second)):
            for where, simpler in self._rewrites(term, side, goal._replace(pairs=pairs)):
                part = goal._replace(pairs=_restricted(pairs, side, where), done={})
                terms = (first, simpler) if side else (simpler, second)
                if not part.pairs.is_empty() and self._try(*terms, part):
                    pairs = pairs.subtract(part.pairs)
            if pairs.is_empty():
                return True
        goal = goal._replace(pairs=pairs, done={})
        ways = self._by_equal_operands, self._by_scaling, self._regrouped
        return any(way(first, second, goal) for way in ways) or self._fail(first, second, pairs)

    def _try(self, first: Term, second: Term, goal: Goal) -> bool:
        return self._attempt(lambda: self._equal(first, second, goal))

    def _unequal_constants(self, first: Term, second: Term, goal: Goal) -> Any:
        """Return the pairs without those on which both values are known, and the same."""
        if first.type.width != second.type.width:
            return goal.pairs
        theirs = self._sides[1].known(Site(second, goal.second), goal.pairs.range())
        if theirs.is_empty():
            return goal.pairs
        ours = self._sides[0].known(Site(first, goal.first), goal.pairs.domain())
        return goal.pairs.subtract(ours.apply_range(theirs.reverse()))

    def _rewrites(self, term: Term, side: int, goal: Goal) -> Iterator[tuple[Any, Term]]:
        """Yield sets of instances, each with a simpler term that the term comes to there."""
        if not isinstance(term, Computed) or goal.pairs.is_empty():
            return
        own, points = self._sides[side], goal.pairs.range() if side else goal.pairs.domain()
        for operand, value, simpler in algebra.identities(term, not side):
            values = own.known(Site(operand, goal.place(side)), points)
            if not values.is_empty():
                yield values.intersect(own.constant(value, operand.type, points)).domain(), simpler

    def _by_equal_operands(self, first: Term, second: Term, goal: Goal) -> bool:
        """`select(c, x, y)` and `x & y` are what both x and y are, and `x - x` is 0."""
        for side, term in enumerate((first, second)):
            simpler = (
                algebra.of_equal_operands(term, not side) if isinstance(term, Computed) else None
            )
            if simpler is None or not isinstance(term, Computed):
                continue
            one, other = term.operands[-2:]
            if simpler is other:
                sides = ((first, first), (one, other)) if side else ((one, other), (second, second))
                if self._all_equal(*sides, goal):
                    return True
            elif one is other and self._try(simpler, second, goal):
                return True
        return False

    def _by_scaling(self, first: Term, second: Term, goal: Goal) -> bool:
        """Match terms that scale and shift their operands alike, as `x * 8` and `x << 3` do."""
        ours, theirs = algebra.scaled_operand(first, True), algebra.scaled_operand(second, False)
        if ours[0] is first and theirs[0] is second:
            return False
        is_alike = ours[1:] == theirs[1:] and first.type.width == second.type.width
        return is_alike and self._try(ours[0], theirs[0], goal)

    def _regrouped(self, first: Term, second: Term, goal: Goal) -> bool:
        """Match two sums as lists of their terms, in any order."""
        if not isinstance(first, Computed) or not isinstance(second, Computed):
            return False
        freely = self._reassociates
        if first.operation.key != second.operation.key or not algebra.may_regroup(
            first, True, freely
        ):
            return False
        is_float = algebra.name_of(first).endswith("f")
        ours, theirs = (
            algebra.summands(first, True, freely),
            algebra.summands(second, False, freely or is_float),
        )
        if ours is None or theirs is None or len(ours) + len(theirs) < 3:
            return False
        allowed = (
            frozenset.intersection(*[each.operation.flags for each in ours]) if is_float else set()
        )
        if "fast" not in allowed and any(not each.operation.flags <= allowed for each in theirs):
            return False

        def pair_up() -> bool:
            wanted, left = algebra.leaves_of(ours), algebra.leaves_of(theirs)
            if len(wanted) != len(left):
                return False
            for term in wanted:
                found = next(
                    (k for k, each in enumerate(left) if self._try(term, each, goal)), None
                )
                if found is None:
                    return False
                del left[found]
            return True

        is_proved = self._attempt(pair_up)
        self.has_regrouped_floats |= is_proved and is_float
        return is_proved


def _restricted(pairs: Any, side: int, points: Any) -> Any:
    return pairs.intersect_range(points) if side else pairs.intersect_domain(points)


def _cost(term: Term) -> int:
    """Return how likely a term is to lead far: what a loop accumulates does."""
    if isinstance(term, Loaded):
        return 3 if term.access.array.writes else 1
    return 2 if isinstance(term, Computed | Choice) and not term.is_affine() else 0
