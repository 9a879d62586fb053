"""Makes the records of stream ops, so that every dialect's have the same effects and meaning.

A stream is a queue. An access changes it and may block, so it keeps its order among all stream
accesses. It can also be the signal that memory is ready, so it keeps its order among the accesses
to memory that another process can see.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from polyir.dialects.effects import allocates
from polyir.dialects.syntax.clauses import parse_signature, require_arity
from polyir.dialects.syntax.forms import Form, define
from polyir.ir.attributes import identity_map
from polyir.ir.core import (
    OTHER_PROCESSES,
    Application,
    Effect,
    EffectKind,
    Op,
    OpDefinition,
    StreamAccess,
    Value,
)
from polyir.ir.evaluation import Evaluator, expression, listed
from polyir.ir.syntax import OpParser, OpPrinter, count, name_list, types_of
from polyir.ir.traits import VARIED_SYNTAX
from polyir.ir.types import DYNAMIC, MEMREF, Type, function_type, may_match, stream_in
from polyir.ir.verify import insist, require, require_indices

_Rule = Callable[[Op, bool, str], None]  # This is `require` or `insist`.


def depth_of(stream: Value) -> int:
    """Return how many items a stream, or each of an array of them, has room for."""
    found = stream_in(stream.type)
    assert found is not None
    given = None if stream.op is None else stream.op.attributes.get("depth")
    return given.value if given is not None and isinstance(given.value, int) else found.depth


def numbers_in(item: Type) -> int:
    """Return how many numbers an item has. A block travels as its elements, in row-major order."""
    return math.prod(item.shape or ())


def whole(op: Op, is_write: bool) -> StreamAccess:
    """Return the access of an op whose first operand is one stream."""
    return access_at(op, is_write, Application(identity_map(0), ()))


def access_at(op: Op, is_write: bool, subscript: Application) -> StreamAccess:
    """Return the access of an op whose operands start with the stream, and then what it writes."""
    values = op.operands[1:] if is_write else op.results
    return StreamAccess(is_write, op.operands[0], subscript, values[0] if values else None)


def _require_stream(op: Op, value: Value) -> Type:
    found = stream_in(value.type)
    require(op, found is not None, "needs a stream")
    assert found is not None
    assert found.item is not None
    is_static = found.item.element is None or DYNAMIC not in (found.item.shape or ())
    is_ranked = found.item.kind != MEMREF or found.item.shape is not None
    require(op, is_static and is_ranked, "needs a stream whose items have a static shape")
    return found.item


def _check_new(op: Op) -> None:
    _require_stream(op, op.results[0])
    depth = op.attributes.get("depth")
    is_count = depth is None or (isinstance(depth.value, int) and depth.value >= 0)
    insist(op, is_count, "needs a number as 'depth', which is not negative")


def define_new(name: str, items: str) -> OpDefinition:
    """Return the record of an op that makes a stream, or an array of them, of the type `S`."""
    made = expression("new_streams({T}, machine.spend)")
    return define(
        name, Form(items, "S"), VARIED_SYNTAX, _check_new, effects=allocates, evaluate=made
    )


def _effects(op: Op) -> list[Effect]:
    access = op.stream_access()
    assert access is not None
    kinds = [EffectKind.WRITE] if access.is_write else [EffectKind.READ, EffectKind.WRITE]
    found = [Effect(kind, access.stream, access.subscript) for kind in kinds]
    if access.value is not None and access.value.type.kind == MEMREF:  # A block is copied.
        found.append(
            Effect(EffectKind.READ if access.is_write else EffectKind.ALLOCATE, access.value)
        )
    return [*found, Effect(EffectKind.WRITE, OTHER_PROCESSES)]


def _evaluate(evaluator: Evaluator, op: Op) -> None:
    access, item = op.stream_access(), _require_stream(op, op.operands[0])
    assert access is not None
    stream = evaluator.name(access.stream)
    if access.stream.type.shape is not None:
        stream = f"stream_at({stream}, {listed(evaluator.affine(access.subscript))})"
    is_block = item.shape is not None
    if is_block:
        evaluator.do(f"machine.spend({numbers_in(item)})")
    if access.is_write:
        assert access.value is not None
        evaluator.do(
            f"{stream}.write{'_block' if is_block else ''}({evaluator.name(access.value)})"
        )
    else:
        code = (
            f"{stream}.read_block({evaluator.constant(item)})" if is_block else f"{stream}.read()"
        )
        evaluator.assign(op.results, [code]) if op.results else evaluator.do(code)


def define_access(
    name: str,
    verify_parts: Callable[[Op], None],
    access_of: Callable[[Op], StreamAccess],
    rule: _Rule = require,
    **syntax: Any,
) -> OpDefinition:
    """Return the record of a read or a write. `verify_parts` checks what `access_of` assumes.

    `rule` says whether an item or a subscript that does not fit is an error, or an opaque op.
    """

    def verify(op: Op) -> None:
        verify_parts(op)
        access = access_of(op)
        item, value = _require_stream(op, access.stream), access.value
        if value is not None:
            message = f"has a stream of {item}, but {value.name} is {value.type}"
            rule(op, may_match(value.type, item), message)
        rank, given = len(access.stream.type.shape or ()), len(access.subscript.attribute.results)
        rule(op, rank == given, f"needs {count(rank, 'subscript')}, but has {given}")
        require_indices(op, access.subscript.operands)

    return OpDefinition(
        name,
        VARIED_SYNTAX,
        verify=verify,
        effects=_effects,
        stream_access=access_of,
        evaluate=_evaluate,
        **syntax,
    )


def _parse_read(parser: OpParser, op: Op) -> list[Type]:
    stream = parser.name()
    parser.add_attributes(op)
    signature = parse_signature(parser)
    parser.add_operands(op, [stream], list(signature.inputs))
    return list(signature.outputs)


def _print_read(printer: OpPrinter, op: Op) -> None:
    printer.write(" " + name_list(op.operands))
    printer.attributes(op, ())
    printer.write(f" : {function_type(types_of(op.operands), types_of(op.results))}")


def _verify_read(op: Op) -> None:
    require_arity(op, 1, len(op.results))
    require(op, len(op.results) <= 1, "reads one value at most")


def scalehls_streams(prefix: str, type_name: str, rule: _Rule) -> list[OpDefinition]:
    """Return ScaleHLS's three stream ops, which Stream-HLS has under other names."""
    write = Form(f"%S , %V {{}} : S={type_name} , V", "")
    return [
        define_new(prefix, f"{{}} : S={type_name}"),
        define_access(
            prefix + "_read",
            _verify_read,
            lambda op: whole(op, False),
            rule,
            parse=_parse_read,
            print=_print_read,
        ),
        define_access(
            prefix + "_write",
            write.verify,
            lambda op: whole(op, True),
            rule,
            parse=write.parse,
            print=write.print,
        ),
    ]
