"""Structural copies of ops. A copy shares the original's source text, so it prints alike."""

from __future__ import annotations

from polyir.ir.core import Block, Op, Region, Value
from polyir.ir.symbols import mentioned_symbols, symbol_name
from polyir.ir.traits import OPAQUE_OP


def clone(root: Op, values: dict[Value, Value]) -> dict[Op, Op]:
    """Copy `root` with its regions, and return the copy of each op, `root`'s first.

    `values` replaces operands from outside, and gains the copy of each value inside. The copy
    stands in no block.
    """
    copies: dict[Op, Op] = {}
    blocks: dict[Block, Block] = {}
    _clone_tree(root, values, blocks, copies)
    for copy in copies.values():  # Only now is every value known: a use may precede its definition.
        copy.operands = tuple(values.get(value, value) for value in copy.operands)
        if copy.successors:
            copy.successors = tuple([blocks.get(block, block) for block in copy.successors])
        copy.record_uses()
    return copies


def _clone_tree(
    op: Op, values: dict[Value, Value], blocks: dict[Block, Block], copies: dict[Op, Op]
) -> Op:
    copy = copies[op] = Op(op.definition, op.name)
    copy.operands, copy.operand_spellings = op.operands, op.operand_spellings
    copy.attributes, copy.successors = op.attributes, op.successors
    copy.source, copy.cited, copy.lead, copy.start = op.source, op.cited, op.lead, op.start
    copy.body_end, copy.stop, copy.end = op.body_end, op.stop, op.end
    copy.generic, copy.properties, copy.notes = op.generic, op.properties, op.notes
    copy.changed, copy.moved, copy.rewritten = op.changed, op.moved, op.rewritten
    copy.results = tuple(_clone_value(value, values) for value in op.results)
    for value in copy.results:
        value.op = copy
    for region in op.regions:
        twin = Region(copy)
        copy.regions += (twin,)
        twin.start, twin.head_end = region.start, region.head_end
        twin.tail, twin.end = region.tail, region.end
        for block in region.blocks:
            home = blocks[block] = twin.add_block()
            home.label, home.first_start, home.notes = block.label, block.first_start, block.notes
            home.label_lead, home.label_end = block.label_lead, block.label_end
            for argument in block.arguments:
                home.add_argument(_clone_value(argument, values))
            for inner in block.ops():
                home.link(_clone_tree(inner, values, blocks, copies), None)
    return copy


def _clone_value(value: Value, values: dict[Value, Value]) -> Value:
    copy = values[value] = Value(value.name, value.type)
    copy.spelling = value.spelling
    return copy


def uncopyable_part(op: Op) -> Op | None:
    """Return an op within `op` that must stay unique, or whose insides we cannot follow."""
    for inner in op.walk():
        if symbol_name(inner):
            return inner
        if inner.has(OPAQUE_OP):
            may_define = not inner.operands and not inner.results and mentioned_symbols(inner)
            if inner.regions or inner.successors or may_define:
                return inner
    return None
