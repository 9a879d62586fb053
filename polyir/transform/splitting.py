"""Ways to cut an affine loop into parts. Each keeps the iterations, and their order.

Each takes a loop with one induction variable, and asks the solver all that it needs before it
edits, so a question that runs out of time leaves the loop whole.
"""

from __future__ import annotations

from polyir.affine.conditions import Condition, Constraint, conjunction, less_than
from polyir.affine.expr import Expr
from polyir.analysis.loops.idle import is_idle
from polyir.analysis.values.loop_view import Loop, inits_of, iter_args_of
from polyir.dialects.affine import build as affine
from polyir.dialects.scf import build as scf
from polyir.ir.core import LoopRoles, Op, Value
from polyir.ir.syntax import types_of
from polyir.ir.types import INDEX
from polyir.transform.dissolving import dissolve, obstacle, only_trip
from polyir.transform.editor import LoopEditor


def live_sides(loop: Loop, condition: Condition) -> tuple[bool, bool]:
    """Return whether the iterations that meet `condition`, and the others, do anything."""
    second = not is_idle(loop.op, loop.inside.assuming(condition.negated()))
    return not second or not is_idle(loop.op, loop.inside.assuming(condition)), second


def split(editor: LoopEditor, loop: Loop, point: Expr) -> list[Op]:
    """Cut a loop in two, and return the parts. A part that would do nothing is left out.

    `point` is a value that the induction variable would take if the loop had no ends.

        for i = 0 to n { body }    ->    for i = 0 to min(n, point) { body }
                                         for i = max(0, point) to n { body }
    """
    op, (first_lives, second_lives) = loop.op, live_sides(loop, less_than(loop.variable, point))
    upper = loop.outside.deciding([*loop.upper, point], -1)
    lower = loop.outside.deciding([*loop.lower, point], 1)
    if not (first_lives and second_lives):
        bounds = (loop.lower, upper) if first_lives else (lower, loop.upper)
        editor.set_bounds(op, loop, *bounds, loop.step)
        return [op]
    head, tail = point.minus(loop.lower[0]), loop.upper[0].minus(point)
    if not tail.atoms and (
        head.atoms or head.constant > tail.constant
    ):  # The longer keeps its name.
        first, second = op, editor.copy(editor.after(op), op, {})
        editor.rewriter.replace_values(first.results, second.results)
    else:
        first, second = editor.copy(editor.before(op), op, {}), op
    if inits_of(second):
        editor.rewriter.set_operands(second, second.operands[: -len(first.results)] + first.results)
    editor.set_bounds(first, loop, loop.lower, upper, loop.step)
    editor.set_bounds(second, loop, lower, loop.upper, loop.step)
    return [first, second]


def version(editor: LoopEditor, loop: Loop, constraints: list[Constraint]) -> None:
    """Put a loop in both branches of a guard, or only in the one where it does anything.

    for i = 0 to n { body }    ->    if constraints { for i = 0 to n { body } }
                                     else { for i = 0 to n { body } }
    """
    op, lives = loop.op, live_sides(loop, conjunction(constraints))
    opposite = conjunction(constraints).negated()
    if not lives[0] and isinstance(opposite, Constraint):
        constraints, lives = [opposite], (True, False)
    tested = editor.speller.set(constraints)
    _put_under(editor, op, affine.bare_guard(editor.after(op), tested, types_of(op.results)), lives)


def unswitch(editor: LoopEditor, op: Op, guard: Op, lives: tuple[bool, bool]) -> None:
    """Put a loop under the condition of a guard in it, in each branch where it `lives`.

    for i = 0 to n { if c { a } }    ->    if c { for i = 0 to n { if c { a } } }
    """
    builder, types, tested = editor.after(op), types_of(op.results), guard.condition()
    if tested is None:
        outer = scf.bare_guard(builder, guard.operands[0], types)
        outer.name = guard.name  # An old file has another.
    else:
        outer = affine.bare_guard(builder, tested, types)
    _put_under(editor, op, outer, lives)


def _put_under(editor: LoopEditor, op: Op, guard: Op, lives: tuple[bool, bool]) -> None:
    rewriter, builder, inits = editor.rewriter, editor.after(op), inits_of(op)
    rewriter.replace_values(op.results, guard.results)
    editor.attributes.drop(op)
    for side, is_live in enumerate(lives):
        if is_live or op.results:
            inner, yielded = builder.at(rewriter.ensure_body(guard, side)), inits
            if is_live:
                part = editor.copy(inner, op, {}) if side and lives[0] else inner.insert(op)
                yielded = part.results
            if yielded:
                assert guard.definition.terminator is not None
                inner.create(guard.definition.terminator, yielded)


def strip_mine(editor: LoopEditor, loop: Loop, period: int) -> None:
    """Make a loop take steps of `period`, and a new loop within it take those between.

    for i = 0 to n { body(i) }    ->    for i = 0 to n step period {
                                          for j = i to min(i + period, n) { body(j) }
                                        }
    """
    op, body, rewriter, roles = loop.op, loop.op.entry(), editor.rewriter, loop.op.loop()
    assert roles is not None
    last = loop.variable.shifted(period - loop.step)
    inside = loop.with_bounds(loop.lower, loop.upper, period).inside
    ends = [end for end in loop.upper if not inside.implies(less_than(last, end))]
    old = [(value, value.users()) for value in body.arguments]
    roles.variables, roles.inits = [Value(loop.value.name, INDEX)], tuple(iter_args_of(op))
    roles.lower = [editor.bound(loop, [loop.variable])]
    roles.upper = [editor.bound(loop, [loop.variable.shifted(period), *ends])]
    inner = affine.loop(editor.after(op), roles)
    for (value, users), successor in zip(old, inner.entry().arguments, strict=True):
        for user in users:
            rewriter.replace_use(user, value, successor)
    rewriter.move_contents(body, inner.entry(), None)
    rewriter.move(inner, body, None)
    affine.end_with_yield(rewriter, body, inner.results)
    editor.set_bounds(op, loop, loop.lower, loop.upper, period)


def separate(editor: LoopEditor, op: Op) -> None:
    """Turn an `affine.parallel` without results into a nest with a loop for each variable.

    parallel (i, j) { body }    ->    parallel (i) { parallel (j) { body } }
    """
    roles, builder = op.loop(), editor.after(op)
    assert roles is not None
    for axis, value in enumerate(roles.variables):
        fresh, part = Value(value.name, INDEX), slice(axis, axis + 1)
        own = LoopRoles([fresh], roles.lower[part], roles.upper[part], roles.steps[part], (), True)
        made = affine.loop(builder, own)
        editor.rewriter.replace_all_uses(value, fresh)
        editor.attributes.set(made, {} if axis else op.extra_attributes())
        builder = builder.at(made.entry())
    editor.rewriter.move_contents(op.entry(), builder.block, None)
    editor.rewriter.erase(op)


def dissolve_if_single(editor: LoopEditor, loop: Loop) -> None:
    """Replace a loop that runs exactly once by its body, unless a name or a directive would go.

    for i = n to n + 1 { body(i) }    ->    body(n)
    """
    if editor.attributes.is_anonymous(loop.op) and not obstacle(loop.op):
        start = only_trip(loop)
        if start is not None:
            dissolve(editor.rewriter, loop.op, [start])
