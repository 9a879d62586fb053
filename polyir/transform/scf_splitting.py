"""Ways to cut an `scf.for` into parts. Each keeps the iterations, and their order.

The caller gives the new bounds as values, and has proved that they are the right ones.
"""

from __future__ import annotations

from polyir.analysis.values.loop_view import inits_of, iter_args_of
from polyir.dialects.arith import build as arith
from polyir.dialects.directives.loops import AttributeRole
from polyir.ir.attributes import integer_attribute
from polyir.ir.core import Op, Value
from polyir.transform.editor import LoopEditor


def set_bounds(
    editor: LoopEditor,
    op: Op,
    start: Value | None = None,
    end: Value | None = None,
    step: Value | None = None,
) -> None:
    """Replace those of a loop's bounds that are given."""
    new = [given or old for given, old in zip((start, end, step), op.operands, strict=False)]
    editor.rewriter.set_operands(op, (*new, *inits_of(op)))
    editor.attributes.drop(op)


def split(editor: LoopEditor, op: Op, end: Value | None, start: Value | None) -> list[Op]:
    """Cut a loop in two, and return the parts. A part without a bound is left out.

    for i = a to b { body }    ->    for i = a to end { body }
                                     for i = start to b { body }
    """
    if end is None or start is None:
        set_bounds(editor, op, start, end)
        return [op]
    first = editor.copy(editor.before(op), op, {})
    editor.rewriter.set_operands(op, op.operands[:3] + first.results)
    set_bounds(editor, first, end=end)
    set_bounds(editor, op, start=start)
    return [first, op]


def unroll(editor: LoopEditor, op: Op, step: int, period: int) -> None:
    """Put the iterations of each `period` in one. The loop must run for whole periods.

    for i = a to b { body(i) }    ->    for i = a to b step 2 { body(i); body(i + 1) }
    """
    body, variable = op.entry(), op.entry().arguments[0]
    statements, given, end = body.statements(), body.yielded(), body.terminator()
    before, inside, carried = editor.before(op), editor.before(op).at(body, end), given

    def number(value: int) -> Value:
        return arith.constant(before, integer_attribute(value, variable.type), f"%c{value}")

    for offset in range(step, period, step):
        values = dict(zip(iter_args_of(op), carried, strict=True))
        values[variable] = arith.binary(inside, "addi", variable, number(offset), variable.name)
        for each in statements:
            editor.copy(inside, each, values)
        carried = tuple([values.get(value, value) for value in given])
    if end is not None and given:
        editor.rewriter.set_operands(end, carried)
    set_bounds(editor, op, step=number(period))
    editor.attributes.drop(op, AttributeRole.DISTANCE_CLAIM)
