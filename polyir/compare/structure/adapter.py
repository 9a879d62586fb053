"""The quirks of single dialects that comparing programs has to know."""

from __future__ import annotations

from polyir.dialects.fir import FIR_SHAPE, own_text
from polyir.dialects.flow import EXPORT
from polyir.dialects.memref.ops import MEMREF_GLOBAL
from polyir.ir.core import Block, Op, Region
from polyir.ir.traits import CALL, SYMBOL_TABLE


def is_told_by_operands(op: Op) -> bool:
    """Return whether an opaque op's text says nothing that its name and operands do not.

    Passes make `fir.shape` ops, which must compare equal to those that were read from text.
    """
    return op.definition is FIR_SHAPE and not op.generic and "{" not in own_text(op)


def op_kind(op: Op) -> str:
    """Return an op's name, in its newest spelling if its record lists older ones."""
    return op.name if op.definition.parse is None else op.definition.name


def is_global(op: Op) -> bool:
    """Return whether `op` declares or defines a global array."""
    return op.definition is MEMREF_GLOBAL


def is_export(op: Op) -> bool:
    """Return whether `op` is one of IREE's exports, which only give a function a second name."""
    return op.definition is EXPORT


def only_calls(op: Op) -> bool:
    """Return whether the function that `op` names is called, and its address is never seen."""
    if op.has(CALL) or len(op.results) != 1 or not op.definition.referenced_symbol:
        return op.has(CALL)
    address = op.results[0]
    return all(
        user.definition.name == "func.call_indirect" and address not in user.operands[1:]
        for user in address.users()
    )


def lookup_start(user: Op) -> Block | None:
    """Return the block from which an op's symbols are looked up: an export names inner ones."""
    if not is_export(user) or user.parent is None:
        return user.parent
    inner = [block for op in user.parent.ops() if op.has(SYMBOL_TABLE) for block in op.blocks()]
    return inner[0] if inner else None


def regions_in_order(op: Op) -> tuple[Region, ...]:
    """Return an op's regions as its custom syntax has them, with a switch's default last."""
    if op.generic and op.definition.name == "scf.index_switch":
        return op.regions[1:] + op.regions[:1]
    return op.regions
