"""Everything that an op does to memory, its regions and its callees included."""

from __future__ import annotations

from typing import Final

from polyir.analysis.memory.accesses import Location, locate
from polyir.analysis.memory.aliasing import ANYTHING, GLOBAL, LOCAL, PARAMETER, Aliasing, Root
from polyir.analysis.values.facts import Facts
from polyir.ir.core import (
    ALLOCATE,
    CALL,
    FUNCTION_LIKE,
    MAY_DIVERGE,
    MAY_TRAP,
    NO_EFFECTS,
    READ,
    Op,
)
from polyir.ir.symbols import callee_name

_MAX_CALL_DEPTH: Final = 32


class Access:
    """`op` reads or writes `location` of `root`, or any of it, whenever `facts` hold."""

    __slots__ = ("facts", "location", "op", "root", "writes")

    def __init__(self, op: Op, writes: bool, root: Root, location: Location | None, facts: Facts):
        self.op = op
        self.writes = writes
        self.root = root
        self.location = location
        self.facts = facts


class Footprint:
    """`unknown` is an op that may do anything. `bound` is one that must not cross such an op."""

    __slots__ = ("accesses", "bound", "unknown")

    def __init__(self) -> None:
        self.accesses: dict[Root, list[Access]] = {}
        self.unknown: Op | None = None
        self.bound: Op | None = None

    def add(self, access: Access) -> None:
        self.accesses.setdefault(access.root, []).append(access)

    def include(self, other: Footprint) -> None:
        for root, accesses in other.accesses.items():
            self.accesses.setdefault(root, []).extend(accesses)
        self.unknown = self.unknown or other.unknown
        self.bound = self.bound or other.bound


class Footprints:
    def __init__(self, aliasing: Aliasing) -> None:
        self.aliasing = aliasing
        self._summaries: dict[Op, dict[Root, bool] | None] = {}
        self._call_depth = 0
        self._anything = Root(ANYTHING, "memory")

    def of(self, op: Op, facts: Facts) -> Footprint:
        footprint = Footprint()
        self._collect(op, facts, footprint)
        return footprint

    def _collect(self, op: Op, facts: Facts, footprint: Footprint) -> None:
        if not op.has(NO_EFFECTS) or op.has(MAY_TRAP | MAY_DIVERGE):
            footprint.bound = footprint.bound or op
        if op.definition.effects is not None:
            for effect in op.definition.effects(op):
                if effect.kind != ALLOCATE:
                    root, location = (
                        self.aliasing.root_of(effect.memref),
                        locate(effect, facts.model),
                    )
                    footprint.add(Access(op, effect.kind != READ, root, location, facts))
        elif not op.has(NO_EFFECTS):
            touched = self._touched_by(op)
            if touched is None:
                footprint.unknown = footprint.unknown or op
                return
            for root, writes in touched:
                footprint.add(Access(op, writes, root, None, facts))
        for index, region in enumerate(op.regions):
            for block in region.blocks:
                inner_facts = facts.inside(op, index)
                for inner in block.ops():
                    self._collect(inner, inner_facts, footprint)

    def _touched_by(self, op: Op) -> list[tuple[Root, bool]] | None:
        """The arrays that the op itself touches, and whether it writes them; None if unknown."""
        if op.definition.effects is not None:
            effects = [effect for effect in op.definition.effects(op) if effect.kind != ALLOCATE]
            return [(self.aliasing.root_of(e.memref), e.kind != READ) for e in effects]
        if op.has(NO_EFFECTS):
            return []
        callee = self.aliasing.symbols.find(callee_name(op), op) if op.has(CALL) else None
        summary = None if callee is None else self._summary(callee)
        if summary is None:
            return None
        return [(self._in_caller(root, op), writes) for root, writes in summary.items()]

    def _in_caller(self, root: Root, call: Op) -> Root:
        if root.kind == PARAMETER:
            return self.aliasing.root_of(call.operands[root.index])
        return root if root.kind == GLOBAL else self._anything

    def _summary(self, function: Op) -> dict[Root, bool] | None:
        if function not in self._summaries:
            if self._call_depth >= _MAX_CALL_DEPTH:
                return None
            self._summaries[function] = None  # what a recursive call will find
            self._call_depth += 1
            self._summaries[function] = self._summarise(function)
            self._call_depth -= 1
        return self._summaries[function]

    def _summarise(self, function: Op) -> dict[Root, bool] | None:
        if not function.has(FUNCTION_LIKE) or function.body() is None:
            return None
        summary: dict[Root, bool] = {}
        for op in function.walk()[1:]:
            touched = self._touched_by(op)
            if touched is None:
                return None
            for root, writes in touched:
                if root.kind != LOCAL:
                    summary[root] = writes or summary.get(root, False)
        return summary
