"""Moving the computation of a value out of loops, and drafting ops that may never be inserted."""

from __future__ import annotations

from typing import Final

from polyir.analysis.values.arith_adapter import may_give_poison
from polyir.analysis.values.loop_view import boundary_at
from polyir.ir.core import UNKNOWN_OP, MapResult, Op, Region, Value
from polyir.ir.editing.builder import OpBuilder
from polyir.ir.editing.rewriter import Rewriter
from polyir.ir.nesting import as_parameter, is_within
from polyir.ir.symbols import Symbols
from polyir.ir.traits import AFFINE_OPERANDS, OPAQUE_OP, PINNED
from polyir.transform.editor import is_pure, is_speculable

_MAX_OPS: Final = 64


class Draft:
    """Ops that stand nowhere yet, so that a rewrite can reason about them before it commits."""

    def __init__(self, origin: Op) -> None:
        self._holder, self._rewriter = Op(UNKNOWN_OP, "draft"), Rewriter()
        self._block = Region(self._holder).add_block()
        self.builder = OpBuilder(self._rewriter, self._block, None, origin)

    def holds(self, value: Value) -> bool:
        """Return whether one of its ops gives `value`."""
        return value.home() is self._block

    def ops_for(self, values: list[Value], anchor: Op) -> list[Op] | None:
        """Return the ops to put before `anchor`, in order, so that `values` exist there.

        They are drafts, or ops within `anchor`. The answer is None if one of them cannot move.
        The caller must see that each either `is_total`, or was sure to run.
        """
        found: dict[Op, None] = {}
        stack, started = values[::-1], set[Op]()
        while stack:
            value, op = stack[-1], stack[-1].op
            if op in found or not (self.holds(value) or is_within(value, anchor)):
                if op not in found and _owner_of_value(value) is not _owner_of(anchor):
                    return None  # Nothing is captured across a boundary.
                stack.pop()
            elif (
                op is None
                or len(started) > _MAX_OPS
                or not _can_move(op)
                or (not self.holds(value) and _owner_of(op) is not _owner_of(anchor))
            ):
                return None
            elif op in started:
                found[op] = None
            else:
                started.add(op)
                stack += op.operands[::-1]
        return list(found)

    def discard(self) -> None:
        """Erase the ops that are still drafts."""
        for op in reversed(self._block.ops()):
            self._rewriter.erase(op)


def _owner_of(op: Op) -> Op | None:
    return boundary_at(op.parent_op())


def _owner_of_value(value: Value) -> Op | None:
    return boundary_at(value.parent_op())


def _can_move(op: Op) -> bool:
    return is_pure(op) and not op.has(OPAQUE_OP | PINNED)


def is_total(op: Op) -> bool:
    """Return whether no operand makes `op` undefined, as an overflow does an affine op."""
    is_affine = op.has(AFFINE_OPERANDS) or op.definition.index_maps is not None
    return not is_affine and _can_move(op) and is_speculable(op)


def is_always_defined(value: Value, known: tuple[Value, ...], symbols: Symbols) -> bool:
    """Return whether `value` is neither poison nor undefined, if no `known` one is.

    Nor is an argument from outside the file, but a call in it may pass one that goes unused.
    """
    pending = [(value, known)]
    for each, trusted in pending:  # The list grows as we go.
        op, owner = each.op, each.parent_op()
        if each in trusted:
            continue
        sources: list[Value] = []
        if op is not None:
            if not is_pure(op) or may_give_poison(op):
                return False
            if (meaning := op.integer()) is None or meaning[0] is not MapResult.AXIS:
                sources = list(op.operands)
        elif (parameter := as_parameter(each)) is not None:
            calls, position = symbols.callers(parameter[0]), parameter[1]
            if calls is None:
                return False
            sources, trusted = [call.operands[position] for call in calls], ()
        elif owner is None or (roles := owner.loop()) is None or each not in roles.variables:
            return False
        for source in sources:
            pending += [] if (source, trusted) in pending else [(source, trusted)]
            if len(pending) > _MAX_OPS:
                return False
    return True
