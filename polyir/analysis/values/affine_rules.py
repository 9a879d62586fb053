"""MLIR's rules on which values may be an affine op's dimensions and symbols.

The rules have loosened over the years. "Valid" here means valid in every version.
"""

from __future__ import annotations

from typing import Final

from polyir.dialects.affine.build import applications
from polyir.dialects.affine.opaque import subscript_operands
from polyir.ir.core import MapResult, Op, Region, Value
from polyir.ir.nesting import enclosing
from polyir.ir.traits import AFFINE_OPERANDS, AFFINE_SCOPE, CONSTANT, OPAQUE_OP
from polyir.ir.types import INDEX_KIND, OPAQUE

_MAX_CHAIN: Final = 64


def is_top_level(value: Value) -> bool:
    """Return whether `value` is defined directly in an affine scope, and so is a valid symbol."""
    owner = value.parent_op()
    return owner is not None and owner.has(AFFINE_SCOPE)


def is_valid_symbol(value: Value) -> bool:
    """Return whether `value` may be a symbol of an affine op."""
    pending = [value]
    for _ in range(_MAX_CHAIN):
        current = pending.pop()
        op = current.op
        if not is_top_level(current) and not (op is not None and op.has(CONSTANT)):
            meaning = None if op is None else op.integer()
            if op is None or meaning is None:
                return False
            is_apply = meaning[0] == MapResult.ONLY and op.has(AFFINE_OPERANDS)
            if not is_apply and meaning[0] != MapResult.AXIS:
                return False
            pending += op.operands
        if not pending:
            return True
    return False


def feeds_affine_operand(value: Value, users: list[Op], count_unknown: bool) -> bool:
    """Return whether `value`, or one computed from it, is an affine operand by way of `users`.

    With `count_unknown`, an opaque op is taken to use an index in that way.
    """
    pending = [(value, user) for user in users]
    seen: set[Op] = set()
    while pending:
        used, user = pending.pop()
        if user.has(AFFINE_OPERANDS) and any(used in a.operands for a in applications(user)):
            return True
        if user.has(OPAQUE_OP):
            if not used.type.kind & (INDEX_KIND | OPAQUE):
                continue  # Neither a dimension nor a symbol can follow from it.
            if count_unknown or any(used is each for each, _ in subscript_operands(user)):
                return True
        if user not in seen:
            seen.add(user)
            pending += [(result, later) for result in user.results for later in result.users()]
    return False


def boundary_of(op: Op) -> Region | None:
    """Return the nearest opaque op's region around `op`. Nothing may be captured across it."""
    block = op.parent
    while block is not None and not block.parent.parent.has(OPAQUE_OP):
        block = block.parent.parent.parent
    return None if block is None else block.parent


def symbol_at_risk(op: Op) -> Value | None:
    """Return a result of `op`, or of an op around it, that must stay a symbol."""
    results = [result for each, _ in [(op, 0), *enclosing(op)] for result in each.results]
    return next(filter(must_stay_symbol, results), None)


def may_stand_in(new: Value, old: Value) -> bool:
    """Return whether `new`, which is defined no later, is valid wherever `old` is an operand."""
    if not old.type.kind & (INDEX_KIND | OPAQUE):
        return True
    return is_valid_symbol(new) or not must_stay_symbol(old)


def must_stay_symbol(value: Value) -> bool:
    """Return whether `value` is an affine operand that a rewrite of its op could make invalid.

    Below the top level, a result is a valid symbol only as long as its op has no effects.
    """
    return not is_top_level(value) and feeds_affine_operand(value, value.users(), False)
