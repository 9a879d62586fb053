"""inline-elementals: an array that is defined element by element is computed where it is read.

The body has no side effect, and nothing writes what it reads before the last read. So running
it at a read, on that read's indices, gives the element that the array would have held.
"""

from __future__ import annotations

from typing import Final

from polyir.ir.core import Op, describe_op
from polyir.ir.editing.builder import OpBuilder
from polyir.ir.editing.rewriter import Rewriter
from polyir.ir.nesting import inner_first
from polyir.ir.syntax import count
from polyir.ir.traits import OPAQUE_OP
from polyir.simplify.context import PassContext
from polyir.simplify.inline_elementals.adapter import Adapter, Read, Uses, adapter_for
from polyir.simplify.inline_elementals.costs import costs
from polyir.simplify.inline_elementals.hazards import hazard

_MAX_INLINED_OPS: Final = 2000  # This limit for one array keeps chains from growing exponentially.


def inline_elementals(scope: Op, context: PassContext) -> None:
    """Inline an array into all of its reads or none. An op that takes it whole keeps it."""
    for array in inner_first(scope):
        adapter = None if array.erased else adapter_for(array)
        if adapter is None or not array.results[0].use_count:
            continue
        _answer_queries(array, adapter, context)
        uses = adapter.uses(array)
        reason = _reason_to_stay(array, adapter, uses, context)
        if reason:
            context.missed(array, f"not inlined: {reason}")
            continue
        for read in uses.reads:
            _compute_at(read, array, read is uses.reads[-1], context.rewriter)
        for op in [*reversed(uses.attendants), array]:
            context.rewriter.erase(op)
        context.rewrote(array, f"inlined into {count(len(uses.reads), 'read')}")


def _answer_queries(array: Op, adapter: Adapter, context: PassContext) -> None:
    for query, transposed in adapter.uses(array).queries:
        answer = adapter.answer(array, OpBuilder.before(context.rewriter, query), transposed)
        if answer is not None:
            context.rewriter.replace_op(query, [answer])
            context.rewrote(query, f"answered from {describe_op(array)}")


def _reason_to_stay(array: Op, adapter: Adapter, uses: Uses, context: PassContext) -> str:
    objection = adapter.objection(array, uses)
    if objection:
        return objection
    for op in [array, *[read.op for read in uses.reads]]:
        for name in () if op.has(OPAQUE_OP) else op.extra_attributes():
            return f"{describe_op(op)} has the attribute '{name}', whose meaning is unknown"
    if uses.others:
        return f"{describe_op(uses.others[0])} takes the whole array"
    if uses.queries:
        return f"the answer to {describe_op(uses.queries[0][0])} is not among its operands"
    extents = adapter.extents(array)
    if any(len(read.indices) != len(extents) for read in uses.reads):
        return "it is read with another rank than it has"
    if len(array.walk()) * len(uses.reads) > _MAX_INLINED_OPS:
        return f"that would place more than {_MAX_INLINED_OPS} ops"
    danger = hazard(array, uses.reads, context)
    if danger:
        return danger
    inlined, kept = costs(array, extents, uses.reads, context.facts)
    return f"recomputing would cost {inlined}, and the temporary {kept}" if inlined > kept else ""


def _compute_at(read: Read, array: Op, is_last: bool, rewriter: Rewriter) -> None:
    """The last read takes the body itself, and the others take copies."""
    body, builder = array.entry(), OpBuilder.before(rewriter, read.op)
    values = dict(zip(body.arguments, read.indices, strict=True))
    if is_last:
        rewriter.replace_values(body.arguments, read.indices)
    for op in body.ops()[:-1]:
        builder.insert(op) if is_last else builder.clone(op, values)
    element = values.get(body.yielded()[0], body.yielded()[0])
    rewriter.suspect_definitions((element,))
    rewriter.replace_op(read.op, [element])
