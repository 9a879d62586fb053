"""The accesses of one block: which are neighbours in memory, and which may move past which."""

from __future__ import annotations

import re

from polyir.analysis.memory.conflicts import Cause, ConflictFinder, Hazard
from polyir.analysis.memory.footprints import Footprint, Footprints
from polyir.analysis.values.facts import Facts
from polyir.ir.core import Block, Op, Value
from polyir.ir.traits import LOAD, NO_EFFECTS, STORE
from polyir.ir.types import INDEX_KIND, Type, is_queue, packs_like_a_vector
from polyir.support.errors import LimitError

RowOffset = tuple[object, int]

_UNIT_STRIDE = re.compile(r"strided<\s*\[(?:[^\]]*,)?\s*1\s*\]")
# To keep the time linear, an access moves past more others than this only while a reserve lasts.
_MAX_CROSSED = 256
_RESERVE_PER_OP = 8


def _is_lane_type(type_: Type) -> bool:
    return packs_like_a_vector(type_) and type_.kind != INDEX_KIND and type_.key[0] not in "su"


def _has_unit_stride(memref: Type) -> bool:
    layout, rank = memref.layout, len(memref.shape or ())
    if layout is None or layout.results is None:
        return layout is None or _UNIT_STRIDE.match(layout.text) is not None
    address = layout.results[0]
    is_linear = len(layout.results) == 1 and not address.depth()
    return is_linear and address.coefficient(f"d{rank - 1}") == 1


def _is_same_access(op: Op, other: Op) -> bool:
    """Return whether two affine stores plainly write one element, as those of a reduction do."""
    is_plain = op.has(STORE) and len(op.attributes) == len(other.attributes) == 1
    if not is_plain or "map" not in op.attributes:
        return False
    is_alike = op.attributes["map"] is other.attributes.get("map")
    return is_alike and op.operands[1:] == other.operands[1:]


class BlockAccesses:
    """The scalar accesses of a block. A new op takes the position of the store that it precedes."""

    def __init__(self, block: Block, facts: Facts, footprints: Footprints) -> None:
        self.block, self.facts, self._footprints = block, facts, footprints
        self.positions = {op: position for position, op in enumerate(block.ops())}
        self.reserve = _RESERVE_PER_OP * len(self.positions)
        # Each scalar load and store has a row, and an offset among its neighbours in that row.
        self.places: dict[Op, RowOffset] = {}
        self._loads: dict[RowOffset, list[Op]] = {}
        self._known: dict[Op, Footprint] = {}
        self._has_lanes: dict[Value, bool] = {}
        self._has_loads = False
        self._place_all(STORE)

    def place_loads(self) -> None:
        """Find the places of the loads too. Most blocks never get that far."""
        if not self._has_loads:
            self._has_loads = True
            self._place_all(LOAD)

    def _place_all(self, kind: int) -> None:
        latest: Op | None = None
        place: RowOffset | None = None
        for op in self.positions:
            if op.has(kind) and op.definition.vector_form is not None and not op.erased:
                if latest is None or not _is_same_access(op, latest):
                    latest, place = op, self._place(op)
                if place is not None:
                    self.places[op] = place
                    if kind == LOAD:
                        self._loads.setdefault(place, []).append(op)

    def _place(self, op: Op) -> RowOffset | None:
        """Return a key that its neighbours along the last axis share, and its place among them."""
        effect = (op.effects() or [])[0]
        memref, element = effect.memref, effect.memref.type.element
        if memref not in self._has_lanes:
            is_lane = element is not None and _is_lane_type(element) and not is_queue(memref.type)
            self._has_lanes[memref] = is_lane and _has_unit_stride(memref.type)
        if effect.subscript is None or not self._has_lanes[memref]:
            return None
        try:
            indices = self.facts.model.results(effect.subscript)
        except LimitError:
            return None
        if not indices:
            return None
        last = indices[-1].canonical()
        row: list[object] = [memref, last.slope()]
        row += [index.canonical().key() for index in indices[:-1]]
        if op.has_extra_attributes():
            row.append(frozenset(op.extra_attributes().items()))
        return tuple(row), last.constant

    def place_of(self, value: Value) -> RowOffset | None:
        """Return where `value` was loaded from, if that was in this block."""
        return None if value.op is None else self.places.get(value.op)

    def first_load(self, place: RowOffset) -> Op | None:
        """Return the first load of an element that no earlier rewrite has erased."""
        return next((op for op in self._loads.get(place, ()) if not op.erased), None)

    def position_of(self, op: Op) -> int:
        """Return the position of the op of this block that is, or holds, `op`. Others come last."""
        current: Op | None = op
        while current is not None and current.parent is not self.block:
            current = current.parent_op()
        return len(self.positions) if current is None else self.positions[current]

    def seeds(self) -> list[list[Op]]:
        """Return the runs of stores to consecutive elements. A repeated store starts new runs."""
        rounds: dict[object, list[dict[int, Op]]] = {}
        for op, (row, offset) in self.places.items():
            if op.has(STORE):
                sweeps = rounds.get(row)
                if sweeps is None:
                    sweeps = rounds[row] = [{}]
                elif offset in sweeps[-1]:
                    sweeps.append({})
                sweeps[-1][offset] = op
        runs: list[list[Op]] = []
        for stores in [each for sweeps in rounds.values() for each in sweeps if len(each) > 1]:
            for offset in sorted(stores):
                if offset - 1 not in stores:
                    runs.append([])
                runs[-1].append(stores[offset])
        return [run for run in runs if len(run) > 1]

    def footprint(self, op: Op) -> Footprint:
        """Return the footprint of an op of this block."""
        if op not in self._known:
            self._known[op] = self._footprints.of(op, self.facts)
        return self._known[op]

    def conflict(self, first: Op, second: Op) -> Hazard | None:
        """Return why two ops of this block must keep their order, if they must."""
        one, other = self.places.get(first), self.places.get(second)
        if one and other and one[0] == other[0] and one[1] != other[1]:
            return None  # This is a fast path for the commonest pair.
        finder = ConflictFinder(self._footprints.aliasing, self.facts, _MAX_CROSSED)
        return finder.between(self.footprint(first), self.footprint(second))


class Sinking:
    """Tells whether accesses may move down to the last of some stores."""

    def __init__(self, accesses: BlockAccesses, stores: list[Op]) -> None:
        self._accesses, self._stores = accesses, set(stores)
        self.last = max(stores, key=accesses.positions.__getitem__)
        self._next: Op | None = self.last.previous
        self._passed: list[Op] = []  # These touch memory, going up from the last store.
        self._writers: list[Op] = []

    def obstacle(self, access: Op) -> Hazard | None:
        """Return what keeps an access from moving down, if anything does.

        The stores keep their order among themselves, and come after every vector load.
        """
        accesses, position = self._accesses, self._accesses.positions[access]
        while self._next is not None and accesses.positions[self._next] >= position:
            self._pass(self._next)
            self._next = self._next.previous
        for count, other in enumerate(self._writers if access.results else self._passed):
            if accesses.positions[other] < position:
                break
            accesses.reserve -= count >= _MAX_CROSSED
            if count >= _MAX_CROSSED and accesses.reserve < 0:
                return Hazard(Cause.TOO_COSTLY, access, other)
            conflict = accesses.conflict(access, other)
            if conflict is not None:
                return conflict
        return None

    def _pass(self, op: Op) -> None:
        if op in self._stores:
            return
        if op.definition.vector_form is not None:
            writes = not op.results
        else:
            footprint = (
                self._accesses.footprint(op) if op.regions or not op.has(NO_EFFECTS) else None
            )
            if footprint is None or not (footprint.accesses or footprint.unknown):
                return
            writes = footprint.unknown is not None or footprint.first_write() is not None
        self._passed.append(op)
        if writes:
            self._writers.append(op)
