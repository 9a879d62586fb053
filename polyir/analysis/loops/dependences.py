"""Pairs of instances of accesses that touch one element, at least one of them writing.

Both instances lie within one run of some loop. What varies in that loop is primed in the second.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

from polyir.affine.conditions import Condition, Constraint, all_of, at_least, equal
from polyir.affine.expr import FLOORDIV, Expr, combine, constant, variable
from polyir.affine.solve.extent import least_value, value_range
from polyir.affine.solve.solver import Point
from polyir.analysis.loops.nest import Nest
from polyir.analysis.memory.accesses import Access, overlap
from polyir.analysis.memory.aliasing import RootKind, view_of
from polyir.analysis.values.loop_view import Loop, iter_args_of
from polyir.ir.core import OTHER_PROCESSES, Op, Value, describe_op, line_of
from polyir.ir.nesting import is_nested_in, is_within
from polyir.ir.traits import CALL, FUNCTION_LIKE

PRIME = "'"
Kind = Literal["flow", "anti", "output", "value"]


class Dependence(NamedTuple):
    """The instance `sink` must run after `source`. Both are given by their induction variables.

    `distance` has the least and the greatest number of iterations between them, for each loop
    around both, outermost first; None is unbounded. `carrier` is the line of the outermost loop
    in which they differ, or None. The kind "value" is a loop's `iter_args`.
    """

    kind: Kind
    array: str
    source_line: int
    sink_line: int
    carrier: int | None
    distance: tuple[tuple[int | None, int | None], ...]
    source: dict[str, int]
    sink: dict[str, int]

    def __str__(self) -> str:
        ends = ((self.source_line, self.source), (self.sink_line, self.sink))
        first, second = (
            f"line {line}" + (f" at {describe_iteration(at)}" if at else "") for line, at in ends
        )
        if self.kind == "value":
            return f"the loop on line {self.source_line} carries {self.array}"
        return f"{self.kind} dependence on {self.array}, from {first} to {second}"


def describe_iteration(point: dict[str, int]) -> str:
    """Return text such as `i=0, j=3`."""
    return ", ".join([f"{name}={value}" for name, value in point.items()])


def irregularity(around: Op) -> str:
    """Return why an op inside the irregular op `around` runs an unknown number of times."""
    if around.has(FUNCTION_LIKE):
        where = f"its function (line {line_of(around)}) branches with cf ops"
    else:
        where = f"it is inside {describe_op(around)}"
    return f"{where}, so how often it runs is unknown"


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
        found = None if self.never_meets else self.nest.solver.find_point(self.conditions + extra)
        if found is None or not self._exactness:
            return found
        real = self.nest.solver.find_point(self.conditions + extra + self._exactness)
        self._is_vague = real is None
        return found if real is None else real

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
            return f"{source.root.name} and {sink.root.name} may overlap"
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
        distance = []
        for loop in self.common:
            gap = combine(FLOORDIV, self.gap(loop), constant(loop.step or 1))
            distance.append(value_range(self.conditions + extra, gap, point, nest.solver))
        loops = [loop for loop in self.common if loop.key + PRIME in point]
        moved = [loop for loop in loops if point[loop.key + PRIME] != point.get(loop.key)]
        lines = line_of(source.op), line_of(sink.op), line_of(moved[0].op) if moved else None
        ends = nest.iteration(source, point), nest.iteration(sink, point, PRIME)
        return Dependence(kind, source.root.name, *lines, tuple(distance), *ends)


def is_private(access: Access, loop: Loop) -> bool:
    """Return whether the access's array is allocated anew in each iteration."""
    root = access.root
    return root.kind == RootKind.LOCAL and root.value is not None and is_within(root.value, loop.op)


def pairs_in(
    nest: Nest, loop: Loop | None, roles: dict[Access, object] | None = None
) -> Iterator[Pair]:
    """Yield the pairs that may conflict across a loop's iterations, or anywhere in the function.

    Given `roles`, accesses that differ only in their place in the text count once.
    """
    accesses = nest.accesses
    if loop is not None:
        accesses = nest.accesses_in(loop)
    if roles is not None:
        accesses = list(
            {(_likeness(each), roles.get(each)): each for each in reversed(accesses)}.values()
        )[::-1]
    by_root: dict[object, list[Access]] = {}
    for access in accesses:
        by_root.setdefault(access.root, []).append(access)
    groups = list(by_root.values())
    for first, second in [(g, g) for g in groups] + [
        (a, b) for a in groups for b in groups if a is not b
    ]:
        if nest.aliasing.are_separate(first[0].root, second[0].root):
            continue
        if first is second and loop is not None and is_private(first[0], loop):
            continue  # Only a memref of unknown origin can reach another iteration's array.
        writers = [each for each in second if each.writes]
        for source in first:
            for sink in second if source.writes else writers:
                yield Pair(nest, source, sink, loop)


def _likeness(access: Access) -> object:
    elements = access.elements
    place = None if elements is None else (elements.base, tuple(elements.indices), elements.lanes)
    return access.root, access.writes, access.facts, access.loops, place


def is_granted_by_noalias(pair: Pair) -> bool:
    """Return whether `--noalias` would rule the pair out."""
    return pair.is_by_alias and RootKind.ANYTHING not in (
        pair.source.root.kind,
        pair.sink.root.kind,
    )


def carried_arguments(loop: Op) -> list[tuple[Value, Value]]:
    """Return the `iter_args` that tie a loop to its order, each with the value yielded for it.

    Such a one is read, or else it is overwritten and the loop gives the last iteration's value.
    """
    passed = zip(iter_args_of(loop), loop.entry().yielded(), strict=False)
    return [
        (given, kept)
        for given, kept in passed
        if (given.use_count > 1 if kept is given else given.use_count or is_within(kept, loop))
    ]


def carried_value(loop: Loop) -> Dependence | None:
    """Return the dependence through the `iter_args` or reductions of a loop that runs twice."""
    roles, line = loop.op.loop(), line_of(loop.op)
    names = [given.name for given, _ in carried_arguments(loop.op)]
    if roles is not None and roles.is_parallel:
        names = [result.name for result in loop.op.results]
    distance = ((0, 0),) * (len(loop.around) - 1) + ((1, 1),)
    return Dependence("value", names[0], line, line, line, distance, {}, {}) if names else None


def all_dependences(nest: Nest) -> Iterator[Dependence | str]:
    """Yield each pair's dependences, or doubts: one for each carrying loop, and one for none."""
    for loop in [*nest.loops, None]:
        for pair in pairs_in(nest, loop):
            nest.solver.restart_clock()
            if loop is not None:
                extra = [pair.later_in(loop)]
            elif pair.repeats_irregularly():
                extra = []  # They may meet in two runs of that op, in either order.
            elif pair.source.op is pair.sink.op and pair.source.op.has(CALL):
                continue  # A dependence within one call is the callee's own.
            elif pair.source.position < pair.sink.position:
                pair = Pair(nest, pair.source, pair.sink, pair.common[-1]) if pair.common else pair
                extra = [pair.same_in(each) for each in pair.common[-1:]]
            else:
                continue
            point = pair.point(extra)
            if point is not None:
                yield pair.doubt() or pair.described(extra, point)
