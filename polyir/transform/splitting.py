"""Ways to restructure an affine loop that keep its iterations, and their order.

Each takes a loop with one counter, and asks the solver all that it needs before it edits.
"""

from __future__ import annotations

from polyir.affine.conditions import Constraint, at_least, conjunction, equal, less_than
from polyir.affine.expr import Expr
from polyir.analysis.loops.idle import is_idle
from polyir.analysis.values.affine_rules import feeds_affine_operand, is_top_level
from polyir.analysis.values.loop_view import Level, tightest
from polyir.analysis.values.to_affine_map import as_map, as_set
from polyir.dialects.affine import build
from polyir.ir import edit
from polyir.ir.attributes import AffineAttribute
from polyir.ir.building import clone
from polyir.ir.core import Application, Op, Range, Value
from polyir.ir.syntax import types_of
from polyir.ir.types import INDEX
from polyir.transform.loop_attributes import LoopNames, drop_estimates, may_dissolve


def place_after(op: Op, anchor: Op) -> None:
    assert anchor.parent is not None
    edit.move(op, anchor.parent, anchor.next)


def hand_over(old: Op, new: Op) -> None:
    for result, successor in zip(old.results, new.results, strict=True):
        edit.replace_all_uses(result, successor)


def copy_of(loop: Op, names: LoopNames) -> Op:
    copy = clone(loop, {})
    copy.lead, copy.notes = copy.start, None
    names.rename_within(copy)
    return copy


def _styled(application: Application, origin: Op) -> Application:
    """Files from before 2020 write maps and sets without a keyword."""
    if origin.source.has_bare_maps:
        application.attribute.model = AffineAttribute("(", 0, 0)
    return application


def _bound(level: Level, exprs: list[Expr]) -> Application:
    if exprs == level.lower or exprs == level.upper:
        return level.bounds.lower if exprs == level.lower else level.bounds.upper
    return _styled(as_map(exprs, level.outside.model), level.op)


def rebound(loop: Op, level: Level, lower: list[Expr], upper: list[Expr], step: int) -> None:
    counter = loop.regions[0].blocks[0].arguments[0]
    build.set_ranges(loop, [Range(counter, _bound(level, lower), _bound(level, upper), step)])
    drop_estimates(loop)


def live_parts(level: Level, point: Expr) -> tuple[bool, bool]:
    """Whether the iterations before `point`, and those from it on, do anything."""
    before, after = less_than(level.counter, point), at_least(level.counter, point)
    second = not is_idle(level.op, level.inside.assuming(after))
    return not second or not is_idle(level.op, level.inside.assuming(before)), second


def split(level: Level, point: Expr, names: LoopNames) -> list[Op]:
    """At a value that the counter would take if the loop had no ends. Returns the parts."""
    loop, (first_lives, second_lives) = level.op, live_parts(level, point)
    upper = tightest([*level.upper, point], -1, level.outside)
    lower = tightest([*level.lower, point], 1, level.outside)
    if not (first_lives and second_lives):
        bounds = (level.lower, upper) if first_lives else (lower, level.upper)
        rebound(loop, level, *bounds, level.step)
        return [loop]
    copy, head, tail = (
        copy_of(loop, names),
        point.minus(level.lower[0]),
        level.upper[0].minus(point),
    )
    if not tail.atoms and (
        head.atoms or head.constant > tail.constant
    ):  # the longer keeps its name
        first, second = loop, copy
        place_after(copy, loop)
        hand_over(loop, copy)
    else:
        first, second = copy, loop
        assert loop.parent is not None
        edit.move(copy, loop.parent, loop)
    build.set_carried(second, first.results)
    rebound(first, level, level.lower, upper, level.step)
    rebound(second, level, lower, level.upper, level.step)
    return [first, second]


def live_versions(level: Level, constraints: list[Constraint]) -> tuple[bool, bool]:
    condition = conjunction(constraints)
    second = not is_idle(level.op, level.inside.assuming(condition.negated()))
    return not second or not is_idle(level.op, level.inside.assuming(condition)), second


def version(level: Level, constraints: list[Constraint], names: LoopNames) -> None:
    """Put the loop in both branches of a guard, or in the one where it does anything."""
    loop, lives = level.op, live_versions(level, constraints)
    opposite = conjunction(constraints).negated()
    if not lives[0] and isinstance(opposite, Constraint):
        constraints, lives = [opposite], (True, False)
    condition = _styled(as_set(constraints, level.outside.model), loop)
    guard, initial = (
        build.new_guard(loop, condition, types_of(loop.results)),
        build.carried_operands(loop),
    )
    place_after(guard, loop)
    hand_over(loop, guard)
    drop_estimates(loop)
    versions = (loop, copy_of(loop, names) if all(lives) else loop)
    for side, each in enumerate(versions):
        if lives[side]:
            edit.move(each, edit.ensure_body(guard, side), None)
        if lives[side] or loop.results:
            build.end_with_yield(
                edit.ensure_body(guard, side), each.results if lives[side] else initial
            )


def strip_mine(level: Level, period: int) -> Op:
    """The loop takes steps of `period`, and a new one within it those between. Returns that."""
    loop, body = level.op, level.op.regions[0].blocks[0]
    outer = Range(level.bounds.counter, level.bounds.lower, level.bounds.upper, period)
    last = level.counter.shifted(period - level.step)
    inside = level.outside.assuming(level.outside.within(outer))
    ends = [end for end in level.upper if not inside.implies(less_than(last, end))]
    start, stop = (
        _bound(level, [level.counter]),
        _bound(level, [level.counter.shifted(period), *ends]),
    )
    old = body.arguments.copy()
    users = [value.users() for value in old]
    counter = Value(old[0].name, INDEX)
    inner = build.new_loop(
        loop.definition, loop, Range(counter, start, stop, level.step), tuple(old[1:])
    )
    home = inner.regions[0].blocks[0]
    for value, successor, its_users in zip(old, home.arguments, users, strict=True):
        for user in its_users:
            edit.replace_use(user, value, successor)
    edit.move_contents(body, home, None)
    edit.move(inner, body, None)
    build.end_with_yield(body, inner.results)
    rebound(loop, level, level.lower, level.upper, period)
    return inner


def separate(loop: Op) -> None:
    """Turn an `affine.parallel` without results into a nest with a counter for each loop."""
    assert loop.definition.ranges is not None
    assert loop.parent is not None
    block, before = loop.parent, loop.next
    for bounds in loop.definition.ranges(loop):
        fresh = Range(Value(bounds.counter.name, INDEX), bounds.lower, bounds.upper, bounds.step)
        part = build.new_loop(loop.definition, loop, fresh, ())
        edit.replace_all_uses(bounds.counter, fresh.counter)
        if block is loop.parent:
            part.attributes = part.attributes | loop.extra_attributes()
        edit.move(part, block, before)
        block, before = part.regions[0].blocks[0], None
    edit.move_contents(loop.regions[0].blocks[0], block, None)
    edit.erase(loop)


def dissolve_if_single(level: Level) -> bool:
    """Replace a loop that runs exactly once by its body."""
    loop, body, start = level.op, level.op.regions[0].blocks[0], level.lower[0]
    initial = build.carried_operands(loop)
    if len(initial) != len(loop.results) or not may_dissolve(loop):
        return False
    if any(op.regions and op.name.startswith("hls.dataflow.") for op in body.ops()):
        return False  # ScaleHLS wants these directly in a function or a loop
    replaced = body.arguments[1:] + [each for each in loop.results if not is_top_level(each)]
    if any(feeds_affine_operand(value, value.users(), False) for value in replaced):
        return False
    if not (
        level.outside.implies(level.runs()) and level.inside.implies(equal(level.counter, start))
    ):
        return False
    assert loop.parent is not None
    before, counter, first = loop.next, body.arguments[0], _bound(level, [start])
    if start.atoms and start == level.outside.model.expr_of(first.operands[0]):
        edit.replace_all_uses(counter, first.operands[0])
    elif counter.use_count:
        value = build.new_apply(
            loop, _styled(as_map([start], level.outside.model), loop), counter.name
        )
        edit.move(value, loop.parent, before)
        edit.replace_all_uses(counter, value.results[0])
    for argument, given in zip(body.arguments[1:], initial, strict=True):
        edit.replace_all_uses(argument, given)
    for result, yielded in zip(loop.results, body.yielded(), strict=True):
        edit.replace_all_uses(result, yielded)
    terminator = body.terminator()
    if terminator is not None:
        edit.erase(terminator)
    edit.move_contents(body, loop.parent, before)
    edit.erase(loop)
    return True
