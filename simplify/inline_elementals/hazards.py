"""Why the body of an array might give something else, or do something else, at a read."""

from __future__ import annotations

from typing import Final

from polyir.analysis.memory.aliasing import RootKind
from polyir.analysis.memory.conflicts import ConflictFinder
from polyir.analysis.memory.footprints import Footprint
from polyir.analysis.values.affine_rules import symbol_at_risk
from polyir.analysis.values.facts import Facts
from polyir.ir.core import UNKNOWN_OP, Op, describe_op
from polyir.ir.traits import AFFINE_SCOPE, CONDITIONAL, ISOLATED, MAY_DIVERGE
from polyir.simplify.context import PassContext
from polyir.simplify.inline_elementals.adapter import Read, is_scratch
from polyir.simplify.remark_text import describe_conflict

# These keep the time linear in the size of the function.
_MAX_OPS_BETWEEN: Final = 2000
_MAX_ACCESS_PAIRS: Final = 20_000


def hazard(array: Op, reads: list[Read], context: PassContext) -> str:
    """Return why the body of `array` cannot run at its reads instead, or nothing if it can."""
    facts, inside = context.facts.at(array), array.walk()
    body = context.footprints.of(array, facts)
    if body.unknown is not None:
        return f"the effects of {describe_op(body.unknown)} are unknown"
    for op in inside:
        if op.has(MAY_DIVERGE):
            return f"{describe_op(op)} might never finish"
    _drop_temporaries(body, set(inside), len(reads) == 1)
    if (write := body.first_write()) is not None:
        return f"{describe_op(write.op)} is a side effect"
    for read in reads:
        reason = _barrier(array, read.op)
        if not reason and body.accesses:
            reason = _overwriting(array, body, read.op, facts, context)
        if reason:
            return reason
    return ""


def _barrier(array: Op, read: Op) -> str:
    owner, symbol = read.parent_op(), symbol_at_risk(read)
    if symbol is not None:
        assert symbol.op is not None
        return f"the result of {describe_op(symbol.op)} must stay a valid affine symbol"
    while owner is not array.parent_op():
        if owner is None or owner is array:
            return f"{describe_op(read)} does not follow it"
        if owner.definition is UNKNOWN_OP or owner.has(ISOLATED | AFFINE_SCOPE):
            return f"its body cannot move into {describe_op(owner)}"
        owner = owner.parent_op()
    return ""


def _overwriting(array: Op, body: Footprint, read: Op, facts: Facts, context: PassContext) -> str:
    between = _ops_between(array, read)
    if between is None:
        return f"it reads memory, and {describe_op(read)} is too far off or in another block"
    footprint = Footprint()
    for op in between:
        footprint.include(context.footprints.of(op, facts))
    _drop_temporaries(footprint, {inner for op in between for inner in op.walk()}, True)
    finder = ConflictFinder(context.footprints.aliasing, facts, _MAX_ACCESS_PAIRS)
    conflict = finder.between(body, footprint)
    return "" if conflict is None else describe_conflict(conflict, facts.model)


def _ops_between(array: Op, read: Op) -> list[Op] | None:
    """Return all that may run after `array` and before `read`. A loop around that counts whole."""
    found: list[Op] = []
    current: Op | None = read
    while current is not None:
        earlier = current.previous
        while earlier is not None and earlier is not array and len(found) <= _MAX_OPS_BETWEEN:
            found.append(earlier)
            earlier = earlier.previous
        if earlier is array:
            return found
        current = current.parent_op()
        if earlier is not None or current is None or current is array.parent_op():
            break
        if not current.has(CONDITIONAL) or any(
            len(region.blocks) > 1 for region in current.regions
        ):
            found = [current]
    return None


def _drop_temporaries(footprint: Footprint, ops: set[Op], scratch_too: bool) -> None:
    """Forget the arrays whose contents begin within `ops`: nothing before them can see those."""
    for root in list(footprint.accesses):
        if root.kind == RootKind.LOCAL and root.value is not None:
            if root.value.op in ops or (scratch_too and is_scratch(root.value, ops)):
                del footprint.accesses[root]
