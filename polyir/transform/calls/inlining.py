"""Inlining: a call is replaced by the body of its callee."""

from __future__ import annotations

from polyir.dialects.directives.loops import FunctionDirectives, warn_unhonoured
from polyir.dialects.directives.partitions import combined, partition_of, set_partition
from polyir.ir.core import Op, Value, describe_op
from polyir.ir.editing.builder import OpBuilder
from polyir.ir.errors import InvalidOpError
from polyir.ir.symbols import is_replaceable, symbol_name
from polyir.ir.traits import AFFINE_OPERANDS
from polyir.ir.types import MEMREF
from polyir.transform.editor import LoopEditor, require_copyable
from polyir.transform.errors import TransformError
from polyir.transform.symbol_roles import demote_symbols
from polyir.transform.validity import OperandRules


def inline(editor: LoopEditor, call: Op, callee: Op, *, moves: bool = False) -> None:
    """Replace a call by a copy of the callee's body. A loop whose name is taken gets another.

    With `moves`, the ops themselves go, with their comments, and the callee must then be erased.

    func @g(x) { for j { x[j] = 0 } }    ->    for i { for j { a[j] = 0 } }
    for i { call @g(a) }
    """
    name = "@" + symbol_name(callee)
    if len(callee.blocks()) != 1 or is_replaceable(callee) or callee is editor.function:
        raise TransformError(f"{name} is recursive or replaceable, or its body is not one block")
    body, builder = callee.entry(), editor.before(call)
    for each in body.statements():
        require_copyable(each)
    asked = FunctionDirectives(callee).of(callee)
    if asked.interval is not None or asked.dataflow:
        request = "dataflow" if asked.dataflow else "pipeline"
        warn_unhonoured(call, f"{name} is inlined, so its {request} directive is lost")
    values: dict[Value, Value] = dict(zip(body.arguments, call.operands, strict=True))
    for parameter, array in values.items():
        if parameter.type.kind == MEMREF and (wanted := partition_of(parameter)) is not None:
            merged = combined([*filter(None, [partition_of(array)]), wanted])
            set_partition(editor.rewriter, array, merged or wanted)
            if merged and combined([wanted, merged]) != merged:
                warn_unhonoured(
                    call, f"{array.name} keeps its partition, so that in {name} is lost"
                )
    place = _move if moves else LoopEditor.copy
    made = [place(editor, builder, each, values) for each in body.statements()]
    editor.rewriter.replace_op(call, [values.get(each, each) for each in body.yielded()])
    demote_symbols(editor.function, editor.rewriter)
    rules = OperandRules()
    for op in [inner for each in made for inner in each.walk() if inner.has(AFFINE_OPERANDS)]:
        try:
            rules.verify(op)
        except InvalidOpError:
            raise TransformError(
                f"{describe_op(op)} needs a value that is fixed in {name}, but varies in its caller"
            ) from None


def _move(editor: LoopEditor, builder: OpBuilder, op: Op, values: dict[Value, Value]) -> Op:
    editor.attributes.note_names()
    builder.insert(op)
    editor.substitute(op, values)
    editor.attributes.adapt_copy(op, op, False)
    return op
