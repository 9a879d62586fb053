"""Loop distribution: the statements of one loop get a loop each."""

from __future__ import annotations

from polyir.analysis.loops import parallelism
from polyir.analysis.loops.parallelism import Legality
from polyir.analysis.memory.aliasing import Aliasing
from polyir.analysis.values.affine_rules import feeds_affine_operand
from polyir.dialects.directives.loops import AttributeRole, attributes_in_role, name_attribute
from polyir.ir.core import Op, Value, describe_op
from polyir.ir.traits import ALLOCATION, LOAD
from polyir.transform.editor import LoopEditor, is_pure
from polyir.transform.errors import TransformError, require_legal
from polyir.transform.memory.expanding import expand, expand_temporaries
from polyir.transform.memory.layouts import is_release
from polyir.transform.memory.slots import ScalarSlot


def distribute(editor: LoopEditor, aliasing: Aliasing, op: Op) -> None:
    """Cut a loop's body after each store or inner loop, where no dependence forbids that.

    The first loop keeps the name. A value that passes a cut is computed again if it is pure, and
    otherwise waits in an array.

        for i {                    ->    for i { a[i] = 0 }
          a[i] = 0                       for i_1 { for j { a[i] += b[i, j] } }
          for j { a[i] += b[i, j] }
        }
    """
    editor.attributes.require_rules(op)
    if op.results:
        raise TransformError(f"{describe_op(op)} passes a value from each iteration to the next")
    if editor.attributes.directives.of(op).dataflow:
        raise TransformError("it is a dataflow region, whose nests would no longer overlap")
    statements = [each for each in op.entry().statements() if _is_statement(each)]
    if len(statements) < 2:
        raise TransformError("its body is one statement")
    verdicts = _verdicts(editor, aliasing, op, statements)
    first = verdicts[0]  # A witness speaks of the program as the user has it.
    if not all(verdicts) and expand_temporaries(editor, aliasing, [op]):
        statements = [each for each in op.entry().statements() if _is_statement(each)]
        verdicts = _verdicts(editor, aliasing, op, statements)
    if not any(verdicts):
        require_legal(first)
    editor.attributes.detach(op)
    name = editor.view(op).name
    lasts = [each for each, verdict in zip(statements, verdicts, strict=False) if verdict]
    names = [editor.attributes.fresh_name(f"{name}_{k}") for k in range(1, len(lasts) + 1)]
    pieces, arrays = [op], list[Value]()
    for last, own in reversed(list(zip(lasts, names, strict=True))):
        second, passed = _cut(editor, op, last, own)
        pieces.insert(1, second)
        arrays += passed
    for array in dict.fromkeys(arrays):  # This replaces stores, so it waits for the last cut.
        expand(editor, array, [[each] for each in pieces])
    editor.rewriter.sweep()


def _is_statement(op: Op) -> bool:
    return not is_pure(op) and not op.has(LOAD | ALLOCATION) and not is_release(op)


def _verdicts(
    editor: LoopEditor, aliasing: Aliasing, op: Op, statements: list[Op]
) -> list[Legality]:
    nest, ops = editor.nest(aliasing), op.entry().statements()
    loop = nest.loop_of(op)
    return [
        parallelism.can_distribute(nest, loop, ops[ops.index(each) + 1 :])
        for each in statements[:-1]
    ]


def _cut(editor: LoopEditor, op: Op, last: Op, name: str) -> tuple[Op, list[Value]]:
    """Move what follows `last` to a new loop. Return it, and the arrays that must be expanded."""
    loop, rewriter, ops = editor.view(op), editor.rewriter, op.entry().statements()
    earlier, later = ops[: ops.index(last) + 1], ops[ops.index(last) + 1 :]
    second = editor.new_loop_like(editor.after(op), loop, name)
    dropped = attributes_in_role(op, AttributeRole.NEST_NAME, AttributeRole.NAME)
    kept = {key: value for key, value in op.extra_attributes().items() if key not in dropped}
    editor.attributes.set(second, kept | name_attribute(name))
    for each in (op, second):
        editor.attributes.drop(each)
    builder, values = (
        editor.before(op).at(second.entry()),
        {loop.value: second.entry().arguments[0]},
    )
    wanted = {value for each in later for inner in each.walk() for value in inner.operands}
    for each in reversed(earlier):
        if is_pure(each) and not wanted.isdisjoint(each.results):
            wanted.update(each.operands)
    arrays: list[Value] = []
    for each in [each for each in earlier if not wanted.isdisjoint(each.results)]:
        if is_pure(each):
            builder.clone(each, values, keeps_comments=False)
            rewriter.suspect(each)
        elif each.has(ALLOCATION):
            arrays.append(each.results[0])
        else:
            for value in [value for value in each.results if value in wanted]:
                if feeds_affine_operand(value, value.users(), False):
                    raise TransformError(f"{value.name} is needed as a subscript or a bound")
                slot = ScalarSlot(editor.before(op), value)
                slot.store(editor.after(each), value)
                values[value] = slot.load(builder)
                arrays.append(slot.memref)
    for each in later:
        builder.insert(each)
        editor.substitute(each, values)
    return second, arrays
