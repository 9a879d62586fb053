"""MLIR's rules on which values may be an affine op's dimensions and symbols.

The rules have loosened over the years. "Valid" here means valid in every version.
"""

from __future__ import annotations

from typing import Final

from polyir.ir.core import (
    AFFINE_OPERANDS,
    AFFINE_SCOPE,
    CONSTANT,
    EXACTLY,
    OPAQUE_OP,
    SIZE_OF,
    Application,
    Op,
    Region,
    Value,
)
from polyir.ir.types import INDEX_KIND, OPAQUE

_MAX_CHAIN: Final = 64


def is_top_level(value: Value) -> bool:
    owner = value.parent_op()
    return owner is not None and owner.has(AFFINE_SCOPE)


def is_valid_symbol(value: Value) -> bool:
    pending = [value]
    for _ in range(_MAX_CHAIN):
        current = pending.pop()
        op = current.op
        if not is_top_level(current) and not (op is not None and op.has(CONSTANT)):
            meaning = None if op is None or not op.definition.integer else op.definition.integer(op)
            if op is None or meaning is None:
                return False
            is_apply = meaning[0] == EXACTLY and op.has(AFFINE_OPERANDS)
            if not is_apply and meaning[0] != SIZE_OF:
                return False
            pending += op.operands
        if not pending:
            return True
    return False


def applications(op: Op) -> list[Application]:
    """Every map or set that the op applies to its operands."""
    definition = op.definition
    found: list[Application] = []
    if definition.condition is not None:
        found.append(definition.condition(op))
    if definition.ranges is not None:
        found += [bound for loop in definition.ranges(op) for bound in (loop.lower, loop.upper)]
    if definition.effects is not None:
        found += [e.subscript for e in definition.effects(op) if e.subscript is not None]
    meaning = None if definition.integer is None else definition.integer(op)
    return found if meaning is None else [*found, meaning[1]]


def feeds_affine_operand(value: Value, users: list[Op], count_unknown: bool) -> bool:
    """Whether, through `users`, it or a value computed from it is a dimension or a symbol.

    With `count_unknown`, an unknown op is taken to use an index in that way.
    """
    pending = [(value, user) for user in users]
    seen: set[Op] = set()
    while pending:
        used, user = pending.pop()
        if user.has(AFFINE_OPERANDS) and any(used in a.operands for a in applications(user)):
            return True
        if user.has(OPAQUE_OP):
            if count_unknown and used.type.kind & (INDEX_KIND | OPAQUE):
                return True
        elif user not in seen:
            seen.add(user)
            pending += [(result, later) for result in user.results for later in result.users()]
    return False


def boundary_of(op: Op) -> Region | None:
    """The nearest unknown op's region around `op`. Nothing may be captured across it."""
    block = op.parent
    while block is not None and not block.parent.parent.has(OPAQUE_OP):
        block = block.parent.parent.parent
    return None if block is None else block.parent
