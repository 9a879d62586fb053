"""Everything that an op does to memory, its regions and its callees included."""

from __future__ import annotations

from typing import Final

from polyir.analysis.memory.accesses import Access
from polyir.analysis.memory.aliasing import Aliasing, Root, RootKind
from polyir.analysis.values.facts import Facts
from polyir.dialects.hcl.handles import directive_kind
from polyir.dialects.libm import library_function
from polyir.ir.core import OTHER_PROCESSES, Effect, EffectKind, Op
from polyir.ir.symbols import callee_name, is_defined_function, is_replaceable
from polyir.ir.traits import CALL, MAY_DIVERGE, MAY_TRAP, NO_EFFECTS

_MAX_CALL_DEPTH: Final = 32


class Footprint:
    """The accesses of some ops, by array.

    `unknown` is an op that may do anything, and `bound` is one that must not cross such an op.
    """

    __slots__ = ("accesses", "bound", "unknown")

    def __init__(self) -> None:
        self.accesses: dict[Root, list[Access]] = {}
        self.unknown: Op | None = None
        self.bound: Op | None = None

    def add(self, access: Access) -> None:
        """Add one access."""
        self.accesses.setdefault(access.root, []).append(access)

    def first_write(self) -> Access | None:
        """Return an access that writes, if there is one."""
        return next(
            (each for group in self.accesses.values() for each in group if each.writes), None
        )

    def include(self, other: Footprint) -> None:
        """Add all of another footprint."""
        for root, accesses in other.accesses.items():
            self.accesses.setdefault(root, []).extend(accesses)
        self.unknown = self.unknown or other.unknown
        self.bound = self.bound or other.bound


class Footprints:
    """Finds the accesses of ops. It keeps a summary of each function that is called."""

    def __init__(self, aliasing: Aliasing) -> None:
        self.aliasing = aliasing
        self._summaries: dict[Op, dict[Root, bool] | None] = {}
        self._call_depth = 0
        self._anything = Root(RootKind.ANYTHING, "memory")

    def of(self, op: Op, facts: Facts) -> Footprint:
        """Return the footprint of `op` and of all in it, given the facts at `op`."""
        footprint = Footprint()
        self._collect(op, facts, footprint)
        return footprint

    def _collect(self, op: Op, facts: Facts, footprint: Footprint) -> None:
        if not op.has(NO_EFFECTS) or op.has(MAY_TRAP | MAY_DIVERGE):
            footprint.bound = footprint.bound or op
        accesses = self.own_accesses(op, facts)
        if accesses is None:
            footprint.unknown = footprint.unknown or op
            return
        for access in accesses:
            footprint.add(access)
        for index, region in enumerate(op.regions):
            for block in region.blocks:
                inner_facts = facts.inside(op, index)
                for inner in block.ops():
                    self._collect(inner, inner_facts, footprint)

    def own_accesses(self, op: Op, facts: Facts) -> list[Access] | None:
        """Return the accesses of `op` and its callee, but not its regions; None if unknown."""
        touched = self.touched_by(op)
        if touched is None:
            return None
        return [Access(op, writes, root, effect, facts) for root, writes, effect in touched]

    def forget(self, function: Op) -> None:
        """Drop the summary of a function that has changed."""
        if self._summaries:
            self._summaries.pop(function, None)

    def touched_by(self, op: Op) -> list[tuple[Root, bool, Effect | None]] | None:
        """Return each array that `op` or its callee touches, and whether by a write; or None."""
        effects = op.effects()
        if effects is not None:
            return [
                (self.aliasing.root_of(each.memref), each.kind is not EffectKind.READ, each)
                for each in effects
                if each.kind is not EffectKind.ALLOCATE
            ]
        if op.has(NO_EFFECTS):
            return []
        callee = self.aliasing.symbols.find(callee_name(op), op) if op.has(CALL) else None
        summary = None if callee is None else self._summary(callee)
        if summary is None:
            return None
        return [(self._in_caller(root, op), writes, None) for root, writes in summary.items()]

    def _in_caller(self, root: Root, call: Op) -> Root:
        if root.kind == RootKind.PARAMETER:
            return self.aliasing.root_of(call.operands[root.index])
        is_same = root.kind == RootKind.GLOBAL or root.value is OTHER_PROCESSES
        return root if is_same else self._anything

    def _summary(self, function: Op) -> dict[Root, bool] | None:
        if function not in self._summaries:
            if self._call_depth >= _MAX_CALL_DEPTH:
                return None
            self._summaries[function] = None  # A recursive call will find this.
            self._call_depth += 1
            self._summaries[function] = self._summarise(function)
            self._call_depth -= 1
        return self._summaries[function]

    def _summarise(self, function: Op) -> dict[Root, bool] | None:
        if library_function(function):
            return {}
        if not is_defined_function(function) or is_replaceable(function):
            return None
        summary: dict[Root, bool] = {}
        for op in function.walk()[1:]:
            touched = [] if directive_kind(op) else self.touched_by(op)
            if touched is None:
                return None
            for root, writes, _ in touched:
                if root.kind != RootKind.LOCAL:
                    summary[root] = writes or summary.get(root, False)
        return summary
