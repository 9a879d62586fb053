"""Unrolling. The copies run in the order of the iterations, so no dependence forbids it."""

from __future__ import annotations

from polyir.affine.conditions import TRUE, conjunction
from polyir.affine.expr import Expr
from polyir.analysis.loops.nest import plain_name
from polyir.analysis.values.facts import Facts
from polyir.analysis.values.loop_view import extent
from polyir.dialects.affine import build
from polyir.hls.errors import ScheduleError
from polyir.ir import edit
from polyir.ir.building import clone, uncopyable_part
from polyir.ir.core import Block, Op, Value
from polyir.transform.loop_attributes import LoopNames
from polyir.transform.partitioning import drop, string
from polyir.transform.site import Frame, Span, body_of, described, statements

MAX_COPIES = 4096


class _Copier:
    """Lays out copies of a loop's body, each under the bounds that may fail for it."""

    def __init__(self, frame: Frame, names: LoopNames) -> None:
        fixed = uncopyable_part(frame.origin)
        if fixed is not None:
            raise ScheduleError(f"{described(fixed)} cannot be copied")
        self._frame, self._names, self._span = frame, names, frame.span(frame.origin)
        self._body = body_of(frame.origin)
        self._ops, self._yielded = statements(self._body), self._body.yielded()
        self._uses_counter = self._body.arguments[0].use_count > 0

    def lay_out(
        self, start: Expr, count: int, facts: Facts, carried: tuple[Value, ...], before: Op | None
    ) -> tuple[Value, ...]:
        """Before an op, or else at the end of the body. Returns what the last one yields."""
        if count > MAX_COPIES:
            raise ScheduleError(f"that takes {count} copies, and the limit is {MAX_COPIES}")
        block = self._body if before is None else before.parent
        assert block is not None
        for number in range(count):
            self._frame.facts.solver.restart_clock()
            point = start.shifted(number * self._span.step)
            limits = self._span._replace(counter=point).limits()
            if facts.excludes(conjunction(limits)):
                continue
            needed = [limit for limit in limits if not facts.implies(limit)]
            if needed:
                guard = self._frame.new_guard(needed, carried)
                edit.move(guard, block, before)
                yielded = self._copy(number, point, carried, body_of(guard), None)
                build.end_with_yield(body_of(guard), yielded)
                carried = guard.results
            else:
                carried = self._copy(number, point, carried, block, before)
        return carried

    def _copy(
        self, number: int, point: Expr, carried: tuple[Value, ...], block: Block, before: Op | None
    ) -> tuple[Value, ...]:
        counter, *arguments = self._body.arguments
        values = dict(zip(arguments, carried, strict=True))
        if self._uses_counter:
            values[counter] = self._frame.value_of(point, counter.name, block, before)
        for op in self._ops:
            copy = clone(op, values)
            edit.move(copy, block, before)
            if number:
                copy.lead, copy.notes = copy.start, None
                self._rename_loops(copy)
        return tuple([values.get(value, value) for value in self._yielded])

    def _rename_loops(self, copy: Op) -> None:
        """So that later steps can tell the copies apart."""
        self._names.rename_within(copy)
        for op in copy.walk():
            if op.definition.name in ("affine.for", "scf.for") and "loop_name" not in op.attributes:
                stem = plain_name(body_of(op).arguments[0].name)
                name = self._names.fresh(stem)
                name = self._names.fresh(stem) if name == stem else name
                edit.set_attribute(op, "loop_name", string(name))


def unroll_by(frame: Frame, factor: int, names: LoopNames) -> None:
    loop, body, copier = frame.origin, body_of(frame.origin), _Copier(frame, names)
    span, old = frame.span(loop), body.ops()
    wide = span._replace(step=span.step * factor)
    carried = tuple(body.arguments[1:])
    yielded = copier.lay_out(span.counter, factor, wide.within(frame.facts), carried, None)
    build.end_with_yield(body, yielded)
    for op in reversed(old):
        edit.erase(op)
    build.set_ranges(loop, [frame.range_of(wide)])
    drop(loop, ("unroll", "dependence"))


def unroll_fully(frame: Frame, names: LoopNames) -> None:
    loop = frame.origin
    start, count = _most_trips(frame.span(loop), frame.facts)
    carried = build.carried_operands(loop)
    yielded = _Copier(frame, names).lay_out(start, count, frame.facts, carried, loop)
    for result, value in zip(loop.results, yielded, strict=True):
        edit.replace_all_uses(result, value)
    edit.erase(loop)


def _most_trips(span: Span, facts: Facts) -> tuple[Expr, int]:
    """A start, and how many steps from it cover every run of the loop."""
    inside = span.within(facts)
    if inside.excludes(TRUE):
        return span.lower[0], 0
    if span.step > 1 and len(span.lower) > 1:
        raise ScheduleError("it has both a step and several lower bounds; give a factor")
    reaches = [(start, extent(inside, TRUE, span.counter.minus(start))[1]) for start in span.lower]
    counts = [(start, most // span.step + 1) for start, most in reaches if most is not None]
    if not counts:
        raise ScheduleError("its trip count has no constant bound; give a factor")
    return min(counts, key=lambda each: each[1])
