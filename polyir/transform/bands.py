"""Tiling and interchange: a band of nested loops is rebuilt around its innermost body.

The new loops cover a box that holds every iteration, and guards pick the iterations out of it.
The caller has checked that the new order reverses no dependence.
"""

from __future__ import annotations

from itertools import pairwise

from polyir.affine.conditions import Constraint, conjunction
from polyir.affine.expr import ZERO, Expr, constant
from polyir.analysis.loops.nest import is_within
from polyir.analysis.values.loop_view import enclosing, tightest
from polyir.dialects.affine import build
from polyir.dialects.affine.loops import AFFINE_FOR
from polyir.dialects.affine.ops import AFFINE_IF
from polyir.hls.errors import ScheduleError
from polyir.ir import edit
from polyir.ir.attributes import Attribute
from polyir.ir.core import AFFINE_OPERANDS, CONSTANT, Block, Op, Value
from polyir.transform.partitioning import ORDER_CLAIMS, STAGE_NAMES, drop, string
from polyir.transform.site import (
    Frame,
    Span,
    body_of,
    described,
    divides,
    extreme,
    is_pure,
    mentions,
    move_before,
    statements,
)
from polyir.transform.splitting import hand_over

Planned = tuple[Span, dict[str, Attribute]]  # a loop to be made


class _Band:
    """`boxes` has a span for each loop that uses no other's counter.

    `guards` cut the box down to the iterations. A later one is tested only where the earlier
    ones hold, which keeps its dividends as they were.
    """

    def __init__(self, frame: Frame, loops: list[Op]) -> None:
        self.frame, self.loops = frame, loops.copy()
        self.boxes: list[Span] = []
        self.guards: list[list[Constraint]] = []
        self._between: list[Op] = []
        path = enclosing(loops[-1])[len(enclosing(loops[0])) :]
        owners = [*[owner for owner, _ in path], loops[-1]]
        for owner in owners:
            if owner.results and len(owners) > 1:
                raise ScheduleError(f"{described(owner)} has results; try make_perfect first")
            if owner.definition is AFFINE_FOR:
                self._add_box(frame.span(owner))
            elif owner.definition is AFFINE_IF and all(b.is_empty() for b in owner.blocks()[1:]):
                self.guards.append(frame.constraints(owner))
            else:
                raise ScheduleError(f"{described(owner)} stands between the loops")
        frame.hoist_operands([part.expr for guard in self.guards for part in guard])
        for owner, inner in pairwise(owners):
            self._between += [op for op in statements(body_of(owner)) if op is not inner]
        for op in self._between:
            if not is_pure(op):
                raise ScheduleError(f"{described(op)} stands between the loops; try make_perfect")

    def _add_box(self, span: Span) -> None:
        lower = [extreme(start, -1, self.boxes) for start in span.lower]
        upper = [extreme(end, 1, self.boxes) for end in span.upper]
        self.guards.append(span.limits())
        step = span.step
        if step > 1 and mentions(span.lower, self.boxes):
            if len(span.lower) > 1:
                raise ScheduleError("a loop has both a step and several lower bounds that vary")
            self.guards.append(span.stride())
            step = 1
        facts = self.frame.facts
        lower, upper = tightest(lower, 1, facts), tightest(upper, -1, facts)
        self.boxes.append(Span(span.counter, lower, upper, step))

    def take_inner_loops(self) -> list[Planned]:
        """Those nested perfectly within the band, so that its guards go inside them too."""
        found: list[Planned] = []
        while not self.loops[-1].results and (ops := statements(body_of(self.loops[-1]))):
            *before, inner = ops
            if inner.definition is not AFFINE_FOR or inner.results:
                break
            span = self.frame.span(inner)
            bounds = span.lower + span.upper
            made = [value for value in self.frame.values_in(bounds) if value.op is not None]
            if divides(bounds) or any(is_within(value, self.frame.origin) for value in made):
                break
            if not all(is_pure(op) and op.has(CONSTANT | AFFINE_OPERANDS) for op in before):
                break
            self._between += before
            self.loops.append(inner)
            found.append((span, inner.extra_attributes()))
        return found

    def renewed(self, span: Span) -> Expr:
        return self.frame.new_counter(self.frame.model.values[span.key].name)

    def rebuild(self, plan: list[Planned], counters: dict[str, Expr]) -> None:
        """`counters` gives each old counter in terms of the new ones."""
        frame, old, body = self.frame, self.loops[0], body_of(self.loops[-1])
        stage = {name: old.attributes[name] for name in STAGE_NAMES if name in old.attributes}
        carried, made = build.carried_operands(old), list[Op]()
        for span, attributes in plan:
            made.append(frame.new_loop(span.substitute(counters), carried))
            own = {name: value for name, value in attributes.items() if name not in stage}
            made[-1].attributes = made[-1].attributes | own
            drop(made[-1], ORDER_CLAIMS)
            carried = tuple(body_of(made[-1]).arguments[1:])
        made[0].attributes = made[0].attributes | stage
        made += [frame.new_guard(parts, carried) for parts in self._needed(plan, counters)]
        move_before(made[0], old)
        for outer, inner in pairwise(made):
            edit.move(inner, body_of(outer), None)
            build.end_with_yield(body_of(outer), inner.results)
        home = body_of(made[-1])
        for op in self._between:
            edit.move(op, home, None)
        edit.move_contents(body, home, None)
        for argument, value in zip(body.arguments[1:], carried, strict=True):
            edit.replace_all_uses(argument, value)
        hand_over(old, made[0])
        edit.erase(old)
        for op in reversed(self._between):
            if not any(result.use_count for result in op.results):
                edit.erase(op)
        for key, expr in reversed(counters.items()):
            self._replace(frame.model.values[key], expr, home)

    def _replace(self, counter: Value, expr: Expr, home: Block) -> None:
        if counter.use_count:
            value = self.frame.value_of(expr, counter.name, home, home.first)
            edit.replace_all_uses(counter, value)

    def _needed(self, plan: list[Planned], counters: dict[str, Expr]) -> list[list[Constraint]]:
        facts, found = self.frame.facts, list[list[Constraint]]()
        for span, _ in plan:
            facts = span.substitute(counters).within(facts)
        for guard in self.guards:
            parts = [part.substitute(counters) for part in guard]
            parts = [part for part in parts if not facts.implies(part)]
            facts = facts.assuming(conjunction(parts))
            if found and not divides([part.expr for part in parts]):
                found[-1] += parts
            elif parts:
                found.append(parts)
        return found


def tile(frame: Frame, loops: list[Op], names: list[tuple[str, str]], sizes: list[int]) -> None:
    """A loop's directives pass to its inner part."""
    band, counters = _Band(frame, loops), dict[str, Expr]()
    outers: list[Planned] = []
    inners: list[Planned] = []
    for loop, box, (outer_name, inner_name), size in zip(
        loops, band.boxes, names, sizes, strict=True
    ):
        outer, inner = frame.new_counter(outer_name), frame.new_counter(inner_name)
        stride, length = size * box.step, box.upper[0].minus(box.lower[0])
        if length.atoms or len(box.lower + box.upper) > 2:  # to count tiles would take a division
            tiles, start = Span(outer, box.lower, box.upper, stride), outer
        else:
            tiles = Span(outer, [ZERO], [constant(max(-(-length.constant // stride), 0))], 1)
            start = box.lower[0].plus(outer, stride)
        counters[box.key] = start.plus(inner, box.step)
        outers.append((tiles, {"loop_name": string(outer_name)}))
        attributes = loop.extra_attributes() | {"loop_name": string(inner_name)}
        inners.append((Span(inner, [ZERO], [constant(size)], 1), attributes))
    rest = band.take_inner_loops()
    counters |= {span.key: band.renewed(span) for span, _ in rest}
    band.rebuild(outers + inners + rest, counters)


def interchange(frame: Frame, loops: list[Op]) -> None:
    """The first and the last change places."""
    band, facts = _Band(frame, loops), frame.facts
    order = [len(loops) - 1, *range(1, len(loops) - 1), 0]
    limits = [part for loop in loops for part in frame.span(loop).limits()]
    plan: list[Planned] = []
    for depth, index in enumerate(order):
        box, later = band.boxes[index], [band.boxes[each] for each in order[depth + 1 :]]
        lower, upper = box.lower.copy(), box.upper.copy()
        for expr in [limit.expr for limit in limits]:
            if not mentions([expr], later) and not divides([expr]):
                if expr.coefficient(box.key) == 1 and box.step == 1:
                    lower.append(box.counter.minus(expr))
                elif expr.coefficient(box.key) == -1:
                    upper.append(box.counter.plus(expr).shifted(1))
        span = Span(box.counter, tightest(lower, 1, facts), tightest(upper, -1, facts), box.step)
        plan.append((span, loops[index].extra_attributes()))
        facts = span.within(facts)
    if len(band.guards) > len(loops) or any(not facts.implies(limit) for limit in limits):
        plan += band.take_inner_loops()
    band.rebuild(plan, {span.key: band.renewed(span) for span, _ in plan})
