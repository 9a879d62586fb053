"""Keeps the sign that an op reads from Allo's `unsigned` mark on its operand.

A rewrite may give such an op an equal value whose mark differs. It then gets one with the old mark:

    %x = affine.load %a[0] {unsigned}          %x = affine.load %a[0] {unsigned}
    for ... iter_args(%p = %x) {         ->    %signed = arith.ori %x, %x
      allo.int_to_fixed(%p)                    allo.int_to_fixed(%signed)
"""

from __future__ import annotations

from polyir.dialects.arith import build as arith
from polyir.dialects.hcl.marks import UNSIGNED, is_unsigned, reads_signs
from polyir.dialects.memref import build as memref
from polyir.ir.attributes import UNIT
from polyir.ir.core import Op, Value
from polyir.ir.editing.builder import OpBuilder
from polyir.ir.editing.rewriter import Rewriter
from polyir.ir.source import Source
from polyir.ir.types import MEMREF


class ReadSigns:
    """The signs that the ops under `root` read now. A later copy of an op has that op's span.

    If only some `ops` are to be rewritten, the others need not be looked at.
    """

    def __init__(self, root: Op, ops: list[Op] | None = None) -> None:
        self._root = root
        self._signs: dict[Op | tuple[Source, int], list[bool]] = {}
        for op in [op for op in (root.walk() if ops is None else ops) if reads_signs(op)]:
            self._signs[op] = self._signs[op.source, op.start] = list(map(is_unsigned, op.operands))

    def restore(self, rewriter: Rewriter) -> None:
        """Make each of those ops, and each copy of one, read the same signs again."""
        for op in filter(reads_signs, self._root.walk()) if self._signs else ():
            signs = self._signs.get(op) or self._signs.get((op.source, op.start), [])
            operands = list(op.operands)
            for position, unsigned in enumerate(signs):
                if _is_signless(operands[position]) and is_unsigned(operands[position]) != unsigned:
                    builder = OpBuilder.before(rewriter, op)
                    operands[position] = _marked(builder, operands[position], unsigned)
            if tuple(operands) != op.operands:
                rewriter.set_operands(op, tuple(operands))


def _is_signless(value: Value) -> bool:
    element = value.type.element if value.type.kind == MEMREF else None
    return (element or value.type).key.startswith("i") and (element or value.type).width > 1


def _marked(builder: OpBuilder, value: Value, unsigned: bool) -> Value:
    """Return the same number or array from an op of its own, which has the mark or lacks it."""
    name = "%unsigned" if unsigned else "%signed"
    if value.type.kind == MEMREF:
        made = memref.cast(builder, value, value.type, name)
    else:
        made = arith.binary(builder, "ori", value, value, name)
    if unsigned and made.op is not None:
        builder.rewriter.set_attribute(made.op, UNSIGNED, UNIT)
    return made
