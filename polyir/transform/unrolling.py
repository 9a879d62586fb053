"""Unrolling. The copies run in the order of the iterations, so no dependence forbids it."""

from __future__ import annotations

from polyir.affine.conditions import TRUE, conjunction
from polyir.affine.expr import Expr
from polyir.analysis.values.facts import Facts
from polyir.analysis.values.loop_view import Loop, inits_of, iter_args_of
from polyir.dialects.affine import build as affine
from polyir.dialects.directives.loops import AttributeRole
from polyir.ir.core import Value
from polyir.ir.editing.builder import OpBuilder
from polyir.transform.editor import LoopEditor, covering_trips, require_copyable, require_headroom
from polyir.transform.errors import TransformError

MAX_COPIES = 4096


def unroll_by(editor: LoopEditor, loop: Loop, factor: int) -> None:
    """Put `factor` copies of the body in each iteration. A copy that may not run gets a guard.

    for i = 0 to n { body(i) }    ->    for i = 0 to n step 2 {
                                          body(i)
                                          if i + 1 < n { body(i + 1) }
                                        }
    """
    op, body, copier = loop.op, loop.op.entry(), _Copier(editor, loop)
    require_headroom(loop, loop.step * factor)
    wide, old = loop.with_bounds(loop.lower, loop.upper, loop.step * factor), body.ops()
    builder = editor.before(op).at(body)
    yielded = copier.lay_out(builder, loop.variable, factor, wide.inside, tuple(iter_args_of(op)))
    affine.end_with_yield(editor.rewriter, body, yielded)
    for inner in reversed(old):
        editor.rewriter.erase(inner)
    editor.set_bounds(op, wide, wide.lower, wide.upper, wide.step)
    if editor.attributes.directives.by_handle(op).unroll is not None:
        editor.attributes.detach(op)
    editor.attributes.drop(op, AttributeRole.UNROLL_REQUEST, AttributeRole.DISTANCE_CLAIM)


def unroll_fully(editor: LoopEditor, loop: Loop) -> None:
    """Replace a loop by a copy of its body for each iteration that it can have.

    for i = 0 to min(2, n) { body(i) }    ->    if 0 < n { body(0) }
                                                if 1 < n { body(1) }
    """
    op, (start, count) = loop.op, _most_trips(loop)
    copier = _Copier(editor, loop)
    editor.attributes.retire(op)
    yielded = copier.lay_out(editor.before(op), start, count, loop.outside, inits_of(op))
    editor.rewriter.replace_op(op, yielded)


def require_few_copies(count: int) -> None:
    """Raise TransformError if a body would be copied too often."""
    if count > MAX_COPIES:
        raise TransformError(f"that takes {count} copies, and the limit is {MAX_COPIES}")


def _most_trips(loop: Loop) -> tuple[Expr, int]:
    """Return a start, and how many steps from it cover every run of the loop."""
    if loop.inside.excludes(TRUE):
        return loop.lower[0], 0
    if loop.step > 1 and len(loop.lower) > 1:
        raise TransformError("it has both a step and several lower bounds; give a factor")
    if (found := covering_trips(loop, loop.lower)) is None:
        raise TransformError("its trip count has no constant bound; give a factor")
    return found


class _Copier:
    """Lays out copies of a loop's body, each under the bounds that may fail for it."""

    def __init__(self, editor: LoopEditor, loop: Loop) -> None:
        require_copyable(loop.op)
        editor.attributes.require_rules(loop.op)
        self._editor, self._loop = editor, loop
        self._ops, self._yielded = loop.op.entry().statements(), loop.op.entry().yielded()
        self._uses_variable = loop.value.use_count > 0

    def lay_out(
        self, builder: OpBuilder, start: Expr, count: int, facts: Facts, carried: tuple[Value, ...]
    ) -> tuple[Value, ...]:
        """Insert the copies for `count` steps from `start`, and return what the last one yields."""
        require_few_copies(count)
        for number in range(count):
            facts.solver.restart_clock()
            point = start.shifted(number * self._loop.step)
            limits = self._loop.limits(point)
            if facts.excludes(conjunction(limits)):
                continue
            needed = [limit for limit in limits if not facts.implies(limit)]
            if needed:
                guard = self._editor.new_guard(builder, needed, carried)
                yielded = self._copy(builder.at(guard.entry()), number, point, carried)
                affine.end_with_yield(builder.rewriter, guard.entry(), yielded)
                carried = guard.results
            else:
                carried = self._copy(builder, number, point, carried)
        return carried

    def _copy(
        self, builder: OpBuilder, number: int, point: Expr, carried: tuple[Value, ...]
    ) -> tuple[Value, ...]:
        loop = self._loop
        values = dict(zip(iter_args_of(loop.op), carried, strict=True))
        if self._uses_variable:
            values[loop.value] = self._editor.value_of(builder, point, loop.value.name)
        for op in self._ops:
            if number:  # Its loops all get names, so that later steps can tell the copies apart.
                self._editor.copy(builder, op, values, names_all=True)
            else:
                builder.clone(op, values)
        return tuple([values.get(value, value) for value in self._yielded])
