"""Brings two ops of a block next to each other, without changing what the block does."""

from __future__ import annotations

from typing import Final

from polyir.analysis.memory.conflicts import Cause, ConflictFinder, Hazard
from polyir.analysis.memory.footprints import Footprint, Footprints
from polyir.analysis.values.facts import Facts
from polyir.ir.core import Op
from polyir.ir.editing.rewriter import Rewriter

# These keep the time linear in the size of the block.
_MAX_OPS_BETWEEN: Final = 2000
_MAX_ACCESS_PAIRS: Final = 20_000


class Reordering:
    """A plan to make two ops adjacent, which is possible unless there is a `conflict`.

    The `followers` depend on `first`, so they go last.
    """

    def __init__(self, first: Op, second: Op) -> None:
        self.first = first
        self.second = second
        self.followers: list[Op] = []
        self.conflict: Hazard | None = None
        self.joint_footprint: Footprint | None = None  # This is that of both ops, if known.

    def bring_together(self, rewriter: Rewriter) -> None:
        """Carry the plan out."""
        block, after = self.second.parent, self.second.next
        assert block is not None
        for op in self.followers:
            rewriter.move(op, block, after)
        if self.first.next is not self.second:
            rewriter.move(self.first, block, self.second)


class _Group:
    """A set of ops, whose footprint is worked out only if some other op touches memory."""

    def __init__(self, facts: Facts, footprints: Footprints) -> None:
        self._facts = facts
        self._footprints = footprints
        self.members: set[Op] = set()
        self.pending: list[Op] = []
        self.known = Footprint()

    def add(self, op: Op, footprint: Footprint | None) -> None:
        self.members.add(op)
        if footprint is None:
            self.pending.append(op)
        elif len(self.members) == 1:
            self.known = footprint
        else:
            self.known.include(footprint)

    def conflict_with(self, footprint: Footprint, finder: ConflictFinder) -> Hazard | None:
        if footprint.bound is None:
            return None
        while self.pending:
            self.known.include(self._footprints.of(self.pending.pop(), self._facts))
        return finder.between(self.known, footprint)

    def use_by(self, ops: list[Op]) -> Hazard | None:
        for op in ops if self.members else ():
            for value in op.operands:
                if value.op is not None and value.op in self.members:
                    return Hazard(Cause.USES_VALUE, value.op, op)
        return None


def plan_meeting(
    first: Op, first_footprint: Footprint | None, second: Op, facts: Facts, footprints: Footprints
) -> Reordering:
    """Plan to make two ops adjacent.

    The operands of `second` itself are ignored, as it is about to be merged into `first`.
    """
    plan = Reordering(first, second)
    finder = ConflictFinder(footprints.aliasing, facts, _MAX_ACCESS_PAIRS)
    leader, followers = _Group(facts, footprints), _Group(facts, footprints)
    leader.add(first, first_footprint)
    body, own = second.walk()[1:], None
    op = first.next
    for _ in range(_MAX_OPS_BETWEEN):
        if op is None or op is second:
            break
        ops, footprint = op.walk(), footprints.of(op, facts)
        reason = leader.use_by(ops) or followers.use_by(ops)
        reason = reason or leader.conflict_with(footprint, finder)
        reason = reason or followers.conflict_with(footprint, finder)
        if reason is not None:
            plan.followers.append(op)
            followers.add(op, footprint)
            if footprint.bound is not None:
                own = own or footprints.of(second, facts)
                plan.conflict = finder.between(footprint, own)
                if plan.conflict is not None:
                    return plan
        op = op.next
    plan.conflict = (
        followers.use_by(body) if op is second else Hazard(Cause.TOO_COSTLY, first, second)
    )
    if plan.conflict is None and not leader.pending:
        leader.known.include(own or footprints.of(second, facts))
        plan.joint_footprint = leader.known
    return plan
