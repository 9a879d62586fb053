"""Outlining: statements become a function of their own."""

from __future__ import annotations

from polyir.analysis.loops import parallelism
from polyir.analysis.memory.aliasing import Aliasing
from polyir.dialects.func import build as func
from polyir.dialects.hcl.marks import is_unsigned
from polyir.ir.attributes import string_attribute
from polyir.ir.core import Op, Value, describe_op
from polyir.ir.nesting import defined_by, enclosing
from polyir.ir.symbols import defined_name, symbol_name
from polyir.ir.syntax import types_of
from polyir.ir.traits import CONSTANT, OPAQUE_OP
from polyir.ir.types import FLOAT, INDEX_KIND, INTEGER, UNKNOWN, function_type
from polyir.support.names import NameTable
from polyir.text.lexical import base_name
from polyir.transform.editor import LoopEditor
from polyir.transform.errors import TransformError, require_legal


def outline(
    editor: LoopEditor,
    aliasing: Aliasing,
    statements: list[Op],
    name: str,
    *,
    in_order_of_definition: bool = False,
) -> Op:
    """Move ops of one block into a new private function, called after `name`, and return that.

    The call stands where the last of them did, so the others must be able to pass what is between.
    The parameters come in the order of their first use, unless `in_order_of_definition`.

        func @f(a, b) {                    ->    func private @name(a, b) {
          for i { b[i] = a[i] }                    for i { b[i] = a[i] }
        }                                        }
                                                 func @f(a, b) { call @name(a, b) }
    """
    block, rewriter, home = statements[0].parent, editor.rewriter, editor.function.parent
    if block is None or home is None or any(op.parent is not block for op in statements):
        raise TransformError("the statements do not stand side by side")
    ops = [op for op in block.ops() if op in statements]
    inside = [inner for op in ops for inner in op.walk()]
    for op in [each for each in inside + [o for o, _ in enclosing(ops[0])] if each.has(OPAQUE_OP)]:
        raise TransformError(f"polyir does not know {describe_op(op)}")
    _require_adjacent(editor, aliasing, ops, block.ops())
    own = {value for op in inside for value in defined_by(op)}
    used = list(dict.fromkeys([v for op in inside for v in op.operands if v not in own]))
    constants = [value.op for value in used if value.op is not None and value.op.has(CONSTANT)]
    inputs = tuple([value for value in used if value.op not in constants])
    moved = set(inside)
    if in_order_of_definition:
        defined = [v for op in editor.function.walk() for v in defined_by(op)]
        inputs = tuple([value for value in defined if value in inputs])
    outputs = tuple([v for op in ops for v in op.results if not moved.issuperset(v.users())])
    for value in [each for each in inputs if each.type is UNKNOWN]:
        raise TransformError(f"the type of {value.name} is unknown")
    for value in [v for v in outputs if not v.type.kind & (INDEX_KIND | INTEGER | FLOAT)]:
        raise TransformError(f"{value.name} is no number, so it cannot be returned")
    for op in [each for each in inside if each.loop() is not None]:
        editor.attributes.detach(op)  # A handle reaches only into its own function.

    builder = editor.before(editor.function)
    builder.location = ops[0].location()
    symbol = NameTable(map(defined_name, home.ops())).fresh(name)
    function = func.function(builder, symbol, function_type(types_of(inputs), types_of(outputs)))
    rewriter.set_attribute(function, "sym_visibility", string_attribute("private"))
    if any(map(is_unsigned, inputs)):
        signs = "".join(["u" if is_unsigned(value) else "_" for value in inputs])
        rewriter.set_attribute(function, "itypes", string_attribute(signs))
    call = func.call(editor.after(ops[-1]), symbol_name(function), inputs, types_of(outputs))
    for old, new in zip(outputs, call.results, strict=True):
        for user in [each for each in old.users() if each not in inside]:
            rewriter.replace_use(user, old, new)
    builder = builder.at(function.entry())
    values: dict[Value, Value] = dict(zip(inputs, function.entry().arguments, strict=True))
    for old, new in values.items():
        new.name = new.spelling = base_name(old.name)
    for op in constants:
        builder.clone(op, values, keeps_comments=False)
    for op in ops:
        builder.insert(op)
        editor.substitute(op, values)
    func.return_(builder, outputs)
    return function


def _require_adjacent(
    editor: LoopEditor, aliasing: Aliasing, ops: list[Op], all_: list[Op]
) -> None:
    """Raise TransformError unless each of `ops` can move down to the last."""
    nest, end = editor.nest(aliasing), all_.index(ops[-1])
    for op in ops[:-1]:
        passed = [each for each in all_[all_.index(op) : end] if each not in ops]
        for user in [inner for each in passed for inner in each.walk()]:
            if any(value.op is op for value in user.operands):
                raise TransformError(f"{describe_op(user)} stands between them, and needs a result")
        require_legal(parallelism.can_swap(nest, [op], passed))
