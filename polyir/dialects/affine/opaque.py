"""What can be told of the affine ops that are carried as text, such as `affine.dma_start`."""

from __future__ import annotations

from polyir.ir.core import Op, Value
from polyir.ir.traits import OPAQUE_OP
from polyir.text.lexical import MENTION, SUBSCRIPT, plain_name


def is_opaque_affine(op: Op) -> bool:
    """Return whether `op` is of the affine dialect, and has no record."""
    return op.has(OPAQUE_OP) and op.name.startswith("affine.")


def subscript_operands(op: Op) -> list[tuple[Value, bool]]:
    """Return the values in the subscripts of such an op, each with whether it is a symbol."""
    if not is_opaque_affine(op) or not op.name.startswith("affine.dma_"):
        return []
    if op.generic:  # Only its maps tell which operands these are, so any may be.
        return [(value, False) for value in op.operands if value.type.text == "index"]
    values = {plain_name(name): op.operands[k] for k, name in enumerate(op.spelled_operands())}
    subscripts = " ".join(SUBSCRIPT.findall(op.source.text, op.start, op.stop))
    mentions = [(plain_name(name), bool(role)) for role, name in MENTION.findall(subscripts)]
    return [(values[name], is_symbol) for name, is_symbol in mentions if name in values]
