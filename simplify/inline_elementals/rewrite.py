"""inline-elementals: an array that is defined element by element is computed where it is read.

The body has no side effect, and nothing writes what it reads before the last read. So running
it at a read, on that read's indices, gives the element that the array would have held.
"""

from __future__ import annotations

from typing import Final

from polyir.ir import edit
from polyir.ir.building import clone
from polyir.ir.core import Op
from polyir.ir.syntax import count
from polyir.simplify.context import PassContext, is_scope
from polyir.simplify.dead_code import Sweeper
from polyir.simplify.inline_elementals.adapter import Adapter, Read, Uses, adapter_for
from polyir.simplify.inline_elementals.costs import costs
from polyir.simplify.inline_elementals.hazards import hazard
from polyir.simplify.remark_text import describe_op

_MAX_INLINED_OPS: Final = 2000  # for one array, so that chains cannot grow exponentially


def inline_elementals(scope: Op, context: PassContext) -> None:
    """Inline an array into all of its reads or none. An op that takes it whole keeps it."""
    sweeper = Sweeper(context)
    for array in _ops_with_regions(scope):
        adapter = None if array.erased else adapter_for(array)
        if adapter is None or not array.results[0].use_count:
            continue
        _answer_queries(array, adapter, context, sweeper)
        uses = adapter.uses(array)
        reason = _reason_to_stay(array, adapter, uses, context)
        if reason:
            if context.explain:
                context.note_miss(array, f"not inlined: {reason}")
            continue
        context.count_rewrite()
        if context.explain:
            context.note_rewrite(array, f"inlined into {count(len(uses.reads), 'read')}")
        for read in uses.reads:
            _compute_at(read, array, read is uses.reads[-1], sweeper)
        for op in [*reversed(uses.attendants), array]:
            sweeper.erase(op)
    sweeper.sweep()


def _ops_with_regions(owner: Op) -> list[Op]:
    """Inner ones first, and otherwise in the order of the text."""
    found: list[Op] = []
    for block in owner.blocks():
        for op in block.ops():
            if op.regions and not is_scope(op):
                found += [*_ops_with_regions(op), op]
    return found


def _answer_queries(array: Op, adapter: Adapter, context: PassContext, sweeper: Sweeper) -> None:
    for query, transposed in adapter.uses(array).queries:
        answer = adapter.answer(array, query, transposed)
        if answer is not None:
            context.count_rewrite()
            if context.explain:
                context.note_rewrite(query, f"answered from {describe_op(array)}")
            edit.replace_all_uses(query.results[0], answer)
            sweeper.erase(query)


def _reason_to_stay(array: Op, adapter: Adapter, uses: Uses, context: PassContext) -> str:
    objection = adapter.objection(array, uses)
    if objection:
        return objection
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
    inlined, kept = costs(array, extents, uses.reads)
    return f"recomputing would cost {inlined}, and the temporary {kept}" if inlined > kept else ""


def _compute_at(read: Read, array: Op, is_last: bool, sweeper: Sweeper) -> None:
    """The last read takes the body itself, and the others copies."""
    body, block = array.regions[0].blocks[0], read.op.parent
    assert block is not None
    values = dict(zip(body.arguments, read.indices, strict=True))
    if is_last:
        for argument, index in values.items():
            edit.replace_all_uses(argument, index)
    for op in body.ops()[:-1]:
        edit.move(op if is_last else clone(op, values), block, read.op)
    element = body.yielded()[0]
    element = values.get(element, element)
    edit.replace_all_uses(read.op.results[0], element)
    sweeper.suspect_definitions((element,))
    sweeper.erase(read.op)
