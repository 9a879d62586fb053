"""Pairs of statement instances that touch one element, at least one of them writing.

Both instances lie within one run of some loop. What varies in that loop is primed in the second.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

from polyir.affine.conditions import Condition, Constraint, all_of, at_least, equal
from polyir.affine.expr import FLOORDIV, Expr, combine, constant, variable
from polyir.affine.solve.extent import least_value, value_range
from polyir.affine.solve.solver import Point
from polyir.analysis.loops.nest import Loop, Nest, Statement, is_within
from polyir.analysis.memory.accesses import Location, overlap
from polyir.analysis.memory.aliasing import ANYTHING, LOCAL, view_of
from polyir.ir.core import Op, Value, line_of

PRIME = "'"
Kind = Literal["flow", "anti", "output", "value"]


class Dependence(NamedTuple):
    """The instance `sink` must run after `source`. Both are given by their counters.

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
        first, second = (f"line {line}" + (f" at {shown(at)}" if at else "") for line, at in ends)
        if self.kind == "value":
            return f"the loop on line {self.source_line} carries {self.array}"
        return f"{self.kind} dependence on {self.array}, from {first} to {second}"


def shown(point: dict[str, int]) -> str:
    return ", ".join([f"{name}={value}" for name, value in point.items()])


class Pair:
    """`doubt` says why a point of `conditions` may be no real dependence, if it may not."""

    def __init__(self, nest: Nest, source: Statement, sink: Statement, within: Loop | None) -> None:
        self.nest, self.source, self.sink = nest, source, sink
        self.common = [a for a, b in zip(source.loops, sink.loops, strict=False) if a is b]
        self.is_by_alias = source.root is not sink.root
        model, known = nest.model, len((within.outside if within else nest.top).conditions)
        theirs, places = model.with_axioms(sink.facts.conditions[known:]), list[Condition]()
        keys = all_of(theirs).variables() + [loop.key for loop in sink.loops]
        for each in (source, sink):
            places += [
                Constraint(index, False)
                for index in (each.location.indices if each.location else ())
            ]
        axioms = model.with_axioms(places)[len(places) :]
        keys += all_of(places + axioms).variables()
        self._primed = {
            key: variable(key + PRIME)
            for key in keys
            if not (nest.is_fixed_in(key, within) if within else nest.is_parameter(key))
        }
        self._meeting = self._overlap(within)
        self.conditions = model.with_axioms(source.facts.conditions) + axioms + self._meeting
        self.conditions += [condition.substitute(self._primed) for condition in theirs + axioms]
        self._evidence = places + source.facts.conditions[known:] + sink.facts.conditions[known:]
        self._within = within

    def _overlap(self, within: Loop | None) -> list[Condition]:
        first, second = self.source.location, self.sink.location
        self._is_compared = False
        if self.is_by_alias or first is None or second is None:
            return []
        bases = (first.base, second.base)
        if within is not None and any(_moves(base, within.op) for base in bases):
            return []
        moved = Location(
            second.base, [self.primed(index) for index in second.indices], second.lanes
        )
        found = overlap(first, moved)
        self._is_compared = bool(found) or (first.base is second.base and not first.indices)
        return found

    def primed(self, expr: Expr) -> Expr:
        return expr.substitute(self._primed)

    def gap(self, loop: Loop) -> Expr:
        return self.primed(loop.counter).minus(loop.counter)

    def later_in(self, loop: Loop) -> Condition:
        return at_least(self.gap(loop), constant(1))

    def same_in(self, loop: Loop) -> Condition:
        return equal(self.gap(loop), constant(0))

    def point(self, extra: list[Condition]) -> Point | None:
        if any(
            isinstance(c, Constraint) and not c.expr.atoms and not c.holds_at({})
            for c in self._meeting
        ):
            return None
        return self.nest.solver.find_point(self.conditions + extra)

    def doubt(self) -> str:
        source, sink, within = self.source, self.sink, self._within
        for root in (source.root, sink.root):
            if self.is_by_alias and root.kind == ANYTHING and root.value is not None:
                origin = root.value.op or root.value.parent_op() or source.op
                return f"where {root.name} points is unknown: see the {_named(origin)}"
        if self.is_by_alias:
            return f"{source.root.name} and {sink.root.name} may overlap"
        for each in (source, sink):
            inner = [
                op
                for op in each.irregular
                if within is None or op is within.op or _holds(within.op, op)
            ]
            if inner:
                return f"line {line_of(each.op)} is within the {_named(inner[0])}"
            if each.location is None:
                return f"the {_named(each.op)} may touch any of {each.root.name}"
        if not self._is_compared or not self.nest.is_affine(self._evidence):
            lines = " or ".join(dict.fromkeys([str(line_of(source.op)), str(line_of(sink.op))]))
            return f"the access on line {lines}, or a condition around it, is not affine"
        return ""

    def nearest(self, loop: Loop, extra: list[Condition], start: Point) -> tuple[int, Point]:
        """The least distance in a loop that carries it, and a point at that distance."""
        gap, solver = self.gap(loop), self.nest.solver
        least = start[loop.key + PRIME] - start[loop.key]
        if least > loop.step:
            least = least_value(self.conditions + extra, gap, start, solver) or least
            start = self.point([*extra, equal(gap, constant(least))]) or start
        return least // loop.step, start

    def described(self, extra: list[Condition], point: Point) -> Dependence:
        nest, source, sink = self.nest, self.source, self.sink
        kind: Kind = "anti" if not source.writes else "output" if sink.writes else "flow"
        distance = []
        for loop in self.common:
            gap = combine(FLOORDIV, self.gap(loop), constant(loop.step or 1))
            distance.append(value_range(self.conditions + extra, gap, point, nest.solver))
        moved = [
            loop
            for loop in self.common
            if point.get(loop.key + PRIME, point.get(loop.key)) != point.get(loop.key)
        ]
        return Dependence(
            kind,
            source.root.name,
            line_of(source.op),
            line_of(sink.op),
            line_of(moved[0].op) if moved else None,
            tuple(distance),
            nest.iteration(source, point),
            nest.iteration(sink, point, PRIME),
        )


def _named(op: Op) -> str:
    return f"{op.name} on line {line_of(op)}"


def _holds(outer: Op, op: Op) -> bool:
    owner = op.parent_op()
    while owner is not None and owner is not outer:
        owner = owner.parent_op()
    return owner is not None


def _moves(memref: Value, loop: Op) -> bool:
    """Whether it may be other memory in each iteration. A global never is."""
    view = view_of(memref)
    return is_within(memref, loop) and not (view is not None and view.source is None)


def _is_private(statement: Statement, loop: Loop) -> bool:
    """Whether its array is allocated anew in each iteration."""
    root = statement.root
    return root.kind == LOCAL and root.value is not None and is_within(root.value, loop.op)


def pairs_in(
    nest: Nest, loop: Loop | None, roles: dict[Statement, object] | None = None
) -> Iterator[Pair]:
    """Those that may conflict across the iterations of a loop, or anywhere in the function.

    Given `roles`, statements that differ only in their place in the text count once.
    """
    statements = (
        nest.statements
        if loop is None
        else [s for s in loop.statements if not _is_private(s, loop)]
    )
    if roles is not None:
        statements = list(
            {(_likeness(each), roles.get(each)): each for each in reversed(statements)}.values()
        )[::-1]
    by_root: dict[object, list[Statement]] = {}
    for statement in statements:
        by_root.setdefault(statement.root, []).append(statement)
    groups = list(by_root.values())
    for first, second in [(g, g) for g in groups] + [
        (a, b) for a in groups for b in groups if a is not b
    ]:
        if nest.aliasing.are_separate(first[0].root, second[0].root):
            continue
        writers = [each for each in second if each.writes]
        for source in first:
            for sink in second if source.writes else writers:
                yield Pair(nest, source, sink, loop)


def _likeness(statement: Statement) -> object:
    location = statement.location
    place = None if location is None else (location.base, tuple(location.indices), location.lanes)
    return statement.root, statement.writes, statement.facts, statement.loops, place


def is_granted_by_noalias(pair: Pair) -> bool:
    return pair.is_by_alias and ANYTHING not in (pair.source.root.kind, pair.sink.root.kind)


def carried_value(loop: Loop) -> Dependence | None:
    """For a loop that is known to run twice."""
    body = loop.op.regions[0].blocks[0]
    counters = [each.value for each in loop.around if each.op is loop.op]
    names = [result.name for result in loop.op.results]
    if loop.op.definition.name in ("affine.for", "scf.for"):
        passed = zip(body.arguments[1:], body.yielded(), strict=True)
        names = [given.name for given, kept in passed if given.use_count > (kept is given)]
    elif not loop.op.definition.name.endswith(".parallel") or loop.value not in counters:
        names = []
    line = line_of(loop.op)
    distance = ((0, 0),) * (len(loop.around) - 1) + ((1, 1),)
    return Dependence("value", names[0], line, line, line, distance, {}, {}) if names else None


def all_dependences(nest: Nest) -> Iterator[Dependence | str]:
    """For each pair, one for each loop that carries it and one if none need; or else a doubt."""
    for loop in [*nest.loops, None]:
        for pair in pairs_in(nest, loop):
            nest.solver.restart_clock()
            if loop is not None:
                extra = [pair.later_in(loop)]
            elif pair.source.position < pair.sink.position:
                pair = Pair(nest, pair.source, pair.sink, pair.common[-1]) if pair.common else pair
                extra = [pair.same_in(each) for each in pair.common[-1:]]
            else:
                continue
            point = pair.point(extra)
            if point is not None:
                yield pair.doubt() or pair.described(extra, point)
