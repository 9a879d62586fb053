"""Unroll-and-jam: several iterations of an outer loop go through its inner loops together."""

from __future__ import annotations

from itertools import groupby

from polyir.affine.expr import FLOORDIV, combine, constant
from polyir.analysis.values.loop_view import Loop, inits_of, is_affine_for, iter_args_of
from polyir.dialects.affine import build as affine
from polyir.dialects.directives.loops import AttributeRole, name_attribute
from polyir.ir.core import Op, Value
from polyir.ir.editing.builder import OpBuilder
from polyir.ir.nesting import is_within
from polyir.transform.editor import LoopEditor, require_copyable, require_headroom
from polyir.transform.errors import TransformError
from polyir.transform.unrolling import require_few_copies

_Copies = list[dict[Value, Value]]  # For each iteration of a group, this has its own values.


def unroll_and_jam(editor: LoopEditor, loop: Loop, factor: int) -> None:
    """Unroll a loop, and merge the copies of its inner loops. The caller has checked the order.

    The iterations that fill no group stay as they were, in the loop `<name>_rest`.

        for i = 0 to 5 {           ->    for i = 0 to 4 step 2 {
          for j { body(i, j) }             for j { body(i, j); body(i + 1, j) }
        }                                }
                                         for i_rest = 4 to 5 { for j_1 { body(i_rest, j_1) } }
    """
    op, body, stride = loop.op, loop.op.entry(), loop.step * factor
    require_copyable(op)
    if op.results or len(loop.lower + loop.upper) > 2:
        raise TransformError("it has results, or a bound with several parts")
    require_few_copies(factor)
    if not any(_is_jammed(editor, each, loop) for each in body.statements()):
        raise TransformError(f"it holds no loop whose bounds are the same for each {loop.name}")
    editor.attributes.require_rules(op)
    require_headroom(loop, stride)
    length = loop.upper[0].minus(loop.lower[0]).shifted(loop.step - 1)
    end = loop.lower[0].plus(combine(FLOORDIV, length, constant(stride)), stride)
    rest = loop.with_bounds(loop.outside.deciding([loop.lower[0], end], 1), loop.upper, loop.step)
    if not loop.outside.excludes(rest.runs()):
        name = editor.attributes.fresh_name(loop.name + "_rest")
        copy = editor.copy(editor.after(op), op, {}, names_all=True)
        editor.set_bounds(copy, rest, rest.lower, rest.upper, rest.step)
        editor.attributes.set(copy, name_attribute(name))
        editor.set_bounds(op, loop, loop.lower, [end], stride)
    else:
        editor.set_bounds(op, loop, loop.lower, loop.upper, stride)
    editor.attributes.drop(op, AttributeRole.UNROLL_REQUEST, AttributeRole.DISTANCE_CLAIM)
    old, builder = body.statements(), editor.before(op).at(body, body.terminator())
    points = [loop.variable.shifted(k * loop.step) for k in range(factor)]
    copies = [{loop.value: editor.value_of(builder, each, loop.value.name)} for each in points]
    _jam(editor, builder, old, copies, loop)
    for each in reversed(old):
        editor.rewriter.erase(each)
    editor.rewriter.sweep()


def _is_jammed(editor: LoopEditor, op: Op, outer: Loop) -> bool:
    """Return whether all iterations of `outer` give an inner loop the same bounds."""
    if not is_affine_for(op):
        return False
    inner = editor.view(op)
    counters = {each.value for each in inner.around if each.op is not outer.op}
    used = editor.model.values_in(inner.lower + inner.upper)
    return all(each in counters or not is_within(each, outer.op) for each in used)


def _jam(
    editor: LoopEditor, builder: OpBuilder, ops: list[Op], copies: _Copies, outer: Loop
) -> None:
    for is_loop, stretch in groupby(ops, lambda op: _is_jammed(editor, op, outer)):
        group = list(stretch)
        if is_loop:
            for op in group:
                _jam_loop(editor, builder, op, copies, outer)
            continue
        for op in group:
            builder.clone(op, copies[0])
        for values in copies[1:]:
            for op in group:
                editor.copy(builder, op, values, names_all=True)


def _jam_loop(editor: LoopEditor, builder: OpBuilder, op: Op, copies: _Copies, outer: Loop) -> None:
    editor.attributes.require_rules(op)
    loop, model = editor.view(op), editor.model
    moved = {each.key: model.expr_of(copies[0].get(each.value, each.value)) for each in loop.around}
    lower, upper = ([e.substitute(moved) for e in side] for side in (loop.lower, loop.upper))
    inits = tuple([values.get(each, each) for values in copies for each in inits_of(op)])
    made = editor.new_loop_like(
        builder, loop.with_bounds(lower, upper, loop.step), loop.value.name, inits
    )
    editor.attributes.set(made, op.extra_attributes())
    editor.attributes.drop_claims(made)
    arguments, results = iter(iter_args_of(made)), iter(made.results)
    for values in copies:
        values[loop.value] = made.entry().arguments[0]
        values.update({each: next(arguments) for each in iter_args_of(op)})
        values.update({each: next(results) for each in op.results})
    _jam(editor, builder.at(made.entry()), op.entry().statements(), copies, outer)
    yielded = [values.get(each, each) for values in copies for each in op.entry().yielded()]
    affine.end_with_yield(editor.rewriter, made.entry(), tuple(yielded))
