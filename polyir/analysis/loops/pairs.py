"""Pairs of instances of accesses that touch one element, at least one of them writing.

Both instances lie within one run of some loop. What varies in that loop is primed in the second.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Final

from polyir.affine.conditions import Condition, Constraint, all_of, at_least, equal
from polyir.affine.expr import FLOORDIV, ZERO, Expr, combine, constant, variable
from polyir.affine.intervals import Interval
from polyir.affine.solve.extent import least_value
from polyir.affine.solve.solver import Point, holds_when_completed
from polyir.analysis.loops.dependences import Dependence, Kind, irregularity, is_private
from polyir.analysis.loops.nest import Nest
from polyir.analysis.loops.ranges import few_points, is_modest
from polyir.analysis.loops.sieve import Sieve, may_meet
from polyir.analysis.memory.accesses import Access, Elements, overlap
from polyir.analysis.memory.aliasing import Root, RootKind, view_of
from polyir.analysis.values.facts import Facts
from polyir.analysis.values.integer_model import atoms_of
from polyir.analysis.values.loop_view import Loop
from polyir.ir.core import OTHER_PROCESSES, Value, describe_op, line_of
from polyir.ir.nesting import is_nested_in, is_within
from polyir.support.runtime import check_deadline

PRIME: Final = "'"
_DEEP: Final = 8


class Pair:
    """Instances of `source` and `sink`, in one run of the loop `within` or of the function."""

    def __init__(self, nest: Nest, source: Access, sink: Access, within: Loop | None) -> None:
        self.nest, self.source, self.sink = nest, source, sink
        self.common = [a for a, b in zip(source.loops, sink.loops, strict=False) if a is b]
        self.is_by_alias = source.root is not sink.root
        model, known = nest.model, len((within.outside if within else nest.top).conditions)
        theirs, places = model.with_axioms(sink.facts.conditions[known:]), list[Condition]()
        keys = all_of(theirs).variables() + [loop.key for loop in sink.loops]
        for each in (source, sink):
            places += [
                Constraint(index, False)
                for index in (each.elements.indices if each.elements else ())
            ]
        axioms = model.with_axioms(places)[len(places) :]
        keys += all_of(places + axioms).variables()
        self._primed = {
            key: variable(key + PRIME)
            for key in keys
            if not (nest.is_fixed_in(key, within) if within else nest.is_parameter(key))
        }
        meeting = self._overlap(within)
        self.never_meets = meeting is None
        self.conditions = model.with_axioms(source.facts.conditions) + axioms + (meeting or [])
        self.conditions += [condition.substitute(self._primed) for condition in theirs + axioms]
        self._evidence = places + source.facts.conditions[known:] + sink.facts.conditions[known:]
        self._within = within
        self._exactness = model.exactness(source.facts.conditions + places)
        self._exactness += [
            each.substitute(self._primed) for each in model.exactness(theirs + places)
        ]
        self._is_vague = False
        atoms = all_of(self._evidence).all_atoms()
        self._is_deep = max([0] + [atom.depth for atom in atoms.values()]) > _DEEP

    def _overlap(self, within: Loop | None) -> list[Condition] | None:
        first, second = self.source.elements, self.sink.elements
        self._is_compared = False
        if self.is_by_alias or first is None or second is None:
            return []
        if self._moves(first.base, within) or self._moves(second.base, within):
            return []
        found = overlap(self.source, self.sink, self._primed)
        self._is_compared = bool(found) or (first.base is second.base and not first.indices)
        return found

    def _moves(self, memref: Value, within: Loop | None) -> bool:
        """Return whether `memref` may be other memory in each instance. A global never is."""
        view = view_of(memref)
        if view is not None and view.source is None:
            return False
        if within is not None:
            return is_within(memref, within.op)
        return self.repeats_irregularly() and not self.nest.is_defined_once(memref)

    def repeats_irregularly(self) -> bool:
        """Return whether both lie in one op that runs its regions an unknown number of times."""
        return any(op in self.sink.irregular for op in self.source.irregular)

    def primed(self, expr: Expr) -> Expr:
        """Return `expr` as it is at the sink."""
        return expr.substitute(self._primed)

    def gap(self, loop: Loop) -> Expr:
        """Return how far the induction variable of `loop` advances from the source to the sink."""
        return self.primed(loop.variable).minus(loop.variable)

    def later_in(self, loop: Loop) -> Condition:
        """Return the condition that the sink is in a later iteration of `loop`."""
        return at_least(self.gap(loop), constant(1))

    def same_in(self, loop: Loop) -> Condition:
        """Return the condition that both are in one iteration of `loop`."""
        return equal(self.gap(loop), constant(0))

    def point(self, extra: list[Condition]) -> Point | None:
        """Return two instances that touch one element and meet `extra`, if there are any."""
        found = None if self.never_meets else self._find_point(self.conditions + extra)
        if found is None or not self._exactness:
            return found
        real = self._find_point(self.conditions + extra + self._exactness)
        self._is_vague = real is None
        return found if real is None else real

    def _find_point(self, conditions: list[Condition]) -> Point | None:
        """Deeply nested divisions are hard to solve, but easy to try at a few points."""
        points = few_points(all_of(conditions)) if self._is_deep else None
        if points is None:
            return self.nest.solver.find_point(conditions)
        return points[0] if points else None

    def doubt(self) -> str:
        """Return why a point may be no real dependence, or nothing if it surely is one."""
        source, sink, within = self.source, self.sink, self._within
        for each in (source, sink):
            if each.root.value is OTHER_PROCESSES:
                return f"{describe_op(each.op)} may block, so the order around it may matter"
        for root in (source.root, sink.root):
            if self.is_by_alias and root.kind == RootKind.ANYTHING and root.value is not None:
                origin = root.value.op or root.value.parent_op() or source.op
                return f"where {root.name} points is unknown: see {describe_op(origin)}"
        if self.is_by_alias:
            # Either may be the source, and the doubt is one and the same.
            return " and ".join(sorted([source.root.name, sink.root.name])) + " may overlap"
        for each in (source, sink):
            outer = self.nest.function if within is None else within.op
            inner = [op for op in each.irregular if op is outer or is_nested_in(op, outer)]
            if inner:
                return f"{describe_op(each.op)} is irregular: {irregularity(inner[0])}"
            if each.elements is None:
                return f"{describe_op(each.op)} may touch any of {each.root.name}"
        if self._is_vague or not self._is_compared or not self.nest.is_affine(self._evidence):
            lines = " or ".join(dict.fromkeys([str(line_of(source.op)), str(line_of(sink.op))]))
            return f"the access on line {lines}, or a condition around it, is not affine"
        return ""

    def nearest(self, loop: Loop, extra: list[Condition], start: Point) -> tuple[int, Point]:
        """Return the least distance in a loop that carries the pair, and a point that has it."""
        gap, solver = self.gap(loop), self.nest.solver
        least = start[loop.key + PRIME] - start[loop.key]
        if least > loop.step:
            least = least_value(self.conditions + extra, gap, start, solver) or least
            nearer = self.point([*extra, equal(gap, constant(least))])
            if self._is_vague:
                return (start[loop.key + PRIME] - start[loop.key]) // loop.step, start
            start = nearer or start
        return least // loop.step, start

    def described(self, extra: list[Condition], point: Point) -> Dependence:
        """Return the dependence that `point` is an instance of."""
        nest, source, sink = self.nest, self.source, self.sink
        kind: Kind = "anti" if not source.writes else "output" if sink.writes else "flow"
        distance = [self._distances(loop, extra, point) for loop in self.common]
        loops = [loop for loop in self.common if loop.key + PRIME in point]
        moved = [loop for loop in loops if point[loop.key + PRIME] != point.get(loop.key)]
        lines = line_of(source.op), line_of(sink.op), line_of(moved[0].op) if moved else None
        ends = nest.iteration(source, point), nest.iteration(sink, point, PRIME)
        return Dependence(kind, source.root.name, *lines, tuple(distance), *ends)

    def _distances(
        self, loop: Loop, extra: list[Condition], start: Point
    ) -> tuple[int | None, int | None]:
        """Return the least and the greatest number of iterations between the two in a loop."""
        gap, step, conditions = self.gap(loop), loop.step or 1, self.conditions + extra
        if not gap.atoms:
            return 0, 0
        low, high = self._gap_bounds(loop, conditions)
        steps = combine(FLOORDIV, gap, constant(step))
        least = self._least(conditions, steps, low // step, start)
        negated = self._least(conditions, steps.scaled(-1), -(high // step), start)
        return least, None if negated is None else -negated

    def _gap_bounds(self, loop: Loop, conditions: list[Condition]) -> Interval:
        """Return what the ranges, and the constraints on the gap alone, allow it to be."""
        first = self.nest.ranges(self.source.facts).ends(loop.key)
        second = self.nest.ranges(self.sink.facts).ends(loop.key)
        low, high = second[0] - first[1], second[1] - first[0]
        for each in conditions:
            if isinstance(each, Constraint) and len(each.expr.atoms) == 2:
                factor = each.expr.coefficient(loop.key + PRIME)
                if factor and each.expr.coefficient(loop.key) == -factor:
                    if factor > 0 or each.is_equality:
                        low = max(low, -(each.expr.constant // factor))
                    if factor < 0 or each.is_equality:
                        high = min(high, each.expr.constant // -factor)
        if (
            loop.step
            and len(loop.lower) == 1
            and not self.primed(loop.lower[0]).minus(loop.lower[0]).atoms
        ):
            low += -low % loop.step
        return low, high

    def _least(
        self, conditions: list[Condition], objective: Expr, floor: int, start: Point
    ) -> int | None:
        """Return the minimum of `objective`, which is at least `floor`, and is often just that."""
        reaches = equal(objective, constant(floor))
        if is_modest(floor):
            if holds_when_completed(reaches, start):
                return floor
            if self._find_point([*conditions, reaches]) is not None:
                return floor
        return least_value(conditions, objective, start, self.nest.solver)


def pairs_in(
    nest: Nest, loop: Loop | None, roles: dict[Access, object] | None = None
) -> Iterator[Pair]:
    """Yield the pairs that may conflict across a loop's iterations, or anywhere in the function.

    Given `roles`, accesses that differ only in their place in the text count once.
    """
    for sources, sinks in rival_groups(nest, loop, roles):
        for source, sink in candidates(nest, sources, sinks, loop, False):
            yield Pair(nest, source, sink, loop)


def rival_groups(
    nest: Nest, loop: Loop | None, roles: dict[Access, object] | None = None
) -> Iterator[tuple[list[Access], list[Access]]]:
    """Yield the accesses to two arrays that may overlap, of which at least one is written.

    First comes each array with itself.
    """
    accesses = nest.accesses if loop is None else nest.accesses_in(loop)
    if roles is not None:
        accesses = _distinct(nest, accesses, roles)
    by_root: dict[Root, list[Access]] = {}
    for access in accesses:
        by_root.setdefault(access.root, []).append(access)
    written = {root: group for root, group in by_root.items() if any(a.writes for a in group)}
    for root, group in written.items():
        # Only a memref of unknown origin can reach another iteration's array.
        if not (loop is not None and is_private(group[0], loop)):
            if not nest.aliasing.are_separate(root, root):
                yield group, group
    for root, group in by_root.items():
        check_deadline(nest.solver.deadline)
        for other, rivals in (by_root if root in written else written).items():
            if other is not root and not nest.aliasing.are_separate(root, other):
                yield group, rivals


def candidates(
    nest: Nest, sources: list[Access], sinks: list[Access], loop: Loop | None, is_later: bool
) -> Iterator[tuple[Access, Access]]:
    """Yield the pairs from two rival groups that no cheap test tells apart.

    With `is_later`, the sink must be in a later iteration of `loop`.
    """
    sieve = Sieve(nest, sources, loop, is_later) if sources is sinks else None
    writers = [each for each in sinks if each.writes]
    for number, source in enumerate(sources):
        check_deadline(nest.solver.deadline)
        for sink in sieve.sinks_of(number) if sieve else sinks if source.writes else writers:
            check_deadline(nest.solver.deadline)
            if may_meet(nest, source, sink, loop if is_later else None):
                yield source, sink


def _distinct(nest: Nest, accesses: list[Access], roles: dict[Access, object]) -> list[Access]:
    """Return the first access of each kind, in the order in which the kinds last occur."""
    kinds: dict[object, Access] = {}
    for access in reversed(accesses):
        kinds[2 * nest.place_of(access) + access.writes, roles.get(access)] = access
    return list(kinds.values())[::-1]


def keeps_to_its_slice(nest: Nest, group: list[Access], loop: Loop) -> bool:
    """Return whether some subscripts that a group shares are enough to tell iterations apart.

    This one question stands for those of all its pairs, and is easier. It pays where subscripts
    divide, as the sieve then lets most pairs through.
    """
    first, elements = group[0], group[0].elements
    if elements is None or elements.base.type.layout is not None or not _divides(elements.indices):
        return False
    indices, conditions, loops = elements.indices, first.facts.conditions, first.loops
    for access in group:
        other = access.elements
        if other is None or other.base is not elements.base or other.lanes != 1:
            return False
        if len(other.indices) != len(indices):
            return False
        indices = [a if a == b else ZERO for a, b in zip(indices, other.indices, strict=True)]
        conditions = conditions[: _shared_length(conditions, access.facts.conditions)]
        loops = loops[: _shared_length(loops, access.loops)]
    inner = loops[len(loop.around) :]
    indices = [ZERO if _is_loose(k, elements.indices, inner) else e for k, e in enumerate(indices)]
    if not _divides(indices) or (len(group) == 1 and indices == elements.indices):
        return False
    facts = Facts(nest.model, nest.solver, conditions, True)
    hull = Access(first.op, True, first.root, None, facts)
    hull.elements, hull.loops = Elements(elements.base, indices, 1), loops
    pair = Pair(nest, hull, hull, loop)
    return pair.point([pair.later_in(loop)]) is None


def _divides(indices: list[Expr]) -> bool:
    return any(index.depth() for index in indices)


def _is_loose(axis: int, indices: list[Expr], inner: tuple[Loop, ...]) -> bool:
    """Return whether an inner loop moves this subscript alone, which can then meet most others."""
    others = atoms_of(indices[:axis] + indices[axis + 1 :])
    return any(abs(indices[axis].coefficient(e.key)) == 1 and e.key not in others for e in inner)


def _shared_length(first: Sequence[object], second: Sequence[object]) -> int:
    length = 0
    while length < min(len(first), len(second)) and first[length] is second[length]:
        length += 1
    return length


def is_granted_by_noalias(first: Root, second: Root) -> bool:
    """Return whether `--noalias` would keep two arrays apart."""
    return first is not second and RootKind.ANYTHING not in (first.kind, second.kind)
