"""The accesses of one block: which are neighbours in memory, and which may move past which."""

from __future__ import annotations

import re
from typing import NamedTuple

from polyir.analysis.memory.conflicts import TOO_COSTLY, Conflict, ConflictFinder
from polyir.analysis.memory.footprints import Footprint, Footprints
from polyir.analysis.values.facts import Facts
from polyir.ir.core import NO_EFFECTS, Block, Op, Value
from polyir.ir.types import FLOAT, INTEGER, Type
from polyir.support.errors import LimitError

_SCALAR_ACCESSES = ("affine.load", "affine.store", "memref.load", "memref.store")
_UNIT_STRIDE = re.compile(r"strided<\s*\[(?:[^\]]*,)?\s*1\s*\]")
# To keep the time linear, an access moves past more others than this only while a reserve lasts.
_MAX_CROSSED = 256
_RESERVE_PER_OP = 8


class Cell(NamedTuple):
    """Cells of one `row` lie `offset` elements from a common point."""

    row: tuple[object, ...]
    offset: int


def is_lane_type(type_: Type) -> bool:
    """Vectors are bit-packed and memrefs are not, so only these sizes lie alike in both."""
    return (
        bool(type_.kind & (INTEGER | FLOAT))
        and type_.width in (8, 16, 32, 64)
        and type_.key[0] in "ifb"
    )


def _has_unit_stride(memref: Type) -> bool:
    layout, rank = memref.layout, len(memref.shape or ())
    if layout is None or layout.results is None:
        return layout is None or _UNIT_STRIDE.match(layout.text) is not None
    address = layout.results[0]
    return (
        len(layout.results) == 1
        and not address.depth()
        and address.coefficient(f"d{rank - 1}") == 1
    )


class BlockAccesses:
    """A new op takes the position of the store that it is put before."""

    def __init__(self, block: Block, facts: Facts, footprints: Footprints) -> None:
        self.block, self.facts, self._footprints = block, facts, footprints
        self.positions = {op: position for position, op in enumerate(block.ops())}
        self.reserve = _RESERVE_PER_OP * len(self.positions)
        self.cells: dict[Op, Cell] = {}
        self.loads: dict[Cell, Op] = {}  # the first of each cell
        self._known: dict[Op, Footprint] = {}
        for op in self.positions:
            cell = self._cell(op) if op.definition.name in _SCALAR_ACCESSES else None
            if cell is not None:
                self.cells[op] = cell
                if op.results:
                    self.loads.setdefault(cell, op)

    def _cell(self, op: Op) -> Cell | None:
        assert op.definition.effects is not None
        (effect,) = op.definition.effects(op)
        type_ = effect.memref.type
        if not type_.shape or type_.element is None or effect.subscript is None:
            return None
        if not is_lane_type(type_.element) or not _has_unit_stride(type_):
            return None
        try:
            *leading, last = [
                index.canonical() for index in self.facts.model.results(effect.subscript)
            ]
        except LimitError:
            return None
        extras = tuple(sorted([(k, v.resolved) for k, v in op.extra_attributes().items()]))
        row = (
            effect.memref,
            extras,
            *[index.key() for index in leading],
            last.shifted(-last.constant).key(),
        )
        return Cell(row, last.constant)

    def cell_of(self, value: Value) -> Cell | None:
        """Where it was loaded from, if in this block."""
        return None if value.op is None else self.cells.get(value.op)

    def position_of(self, op: Op) -> int:
        """That of the op of this block which is, or holds, it. Another block's ops come last."""
        current: Op | None = op
        while current is not None and current.parent is not self.block:
            current = current.parent_op()
        return len(self.positions) if current is None else self.positions[current]

    def seeds(self) -> list[list[Op]]:
        """Runs of stores to consecutive cells. A second store to a cell starts new runs."""
        rounds: dict[object, list[dict[int, Op]]] = {}
        for op, cell in self.cells.items():
            if not op.results:
                row = rounds.setdefault(cell.row, [{}])
                row += [{}] * (cell.offset in row[-1])
                row[-1][cell.offset] = op
        runs: list[list[Op]] = []
        for stores in [each for row in rounds.values() for each in row]:
            for offset in sorted(stores):
                runs += [[]] * (offset - 1 not in stores)
                runs[-1].append(stores[offset])
        return [run for run in runs if len(run) > 1]

    def footprint(self, op: Op) -> Footprint:
        if op not in self._known:
            self._known[op] = self._footprints.of(op, self.facts)
        return self._known[op]

    def conflict(self, first: Op, second: Op) -> Conflict | None:
        one, other = self.cells.get(first), self.cells.get(second)
        if one and other and one.row == other.row and one.offset != other.offset:
            return None
        self.facts.solver.restart_clock()
        finder = ConflictFinder(self._footprints.aliasing, self.facts, _MAX_CROSSED)
        return finder.between(self.footprint(first), self.footprint(second))


class Sinking:
    """Whether accesses may move down to the last of some stores."""

    def __init__(self, accesses: BlockAccesses, stores: list[Op]) -> None:
        self._accesses, self._stores = accesses, set(stores)
        self.last = max(stores, key=accesses.positions.__getitem__)
        self._next: Op | None = self.last.previous
        self._passed: list[Op] = []  # the ops that touch memory, going up from the last store
        self._writers: list[Op] = []

    def obstacle(self, access: Op) -> Conflict | None:
        """The stores keep their order among themselves, and come after every vector load."""
        accesses, position = self._accesses, self._accesses.positions[access]
        while self._next is not None and accesses.positions[self._next] >= position:
            self._pass(self._next)
            self._next = self._next.previous
        for count, other in enumerate(self._writers if access.results else self._passed):
            if accesses.positions[other] < position:
                break
            accesses.reserve -= count >= _MAX_CROSSED
            if count >= _MAX_CROSSED and accesses.reserve < 0:
                return Conflict(TOO_COSTLY, access, other)
            conflict = accesses.conflict(access, other)
            if conflict is not None:
                return conflict
        return None

    def _pass(self, op: Op) -> None:
        if op in self._stores:
            return
        if op in self._accesses.cells:
            writes = not op.results
        else:
            footprint = (
                self._accesses.footprint(op) if op.regions or not op.has(NO_EFFECTS) else None
            )
            if footprint is None or not (footprint.accesses or footprint.unknown):
                return
            listed = [each for group in footprint.accesses.values() for each in group]
            writes = footprint.unknown is not None or any(each.writes for each in listed)
        self._passed.append(op)
        self._writers += [op] * writes
