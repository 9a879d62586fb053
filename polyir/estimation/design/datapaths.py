"""Code without loops, as a graph of signals in which equal work is done once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from polyir.affine.expr import Expr
from polyir.dialects.directives.partitions import Partition, divides
from polyir.dialects.directives.storage import Storage
from polyir.estimation.costs import CostTable, OperatorCost
from polyir.estimation.design.places import Position
from polyir.ir.core import Op, Value
from polyir.polyhedral.terms import Term


class Store:
    """An array, or some streams. Vitis may partition a local one that has no directives."""

    def __init__(self, name: str, op: Op, shape: tuple[int, ...], bits: int) -> None:
        self.name, self.op, self.shape, self.bits = name, op, shape, bits
        self.partition: Partition = ()
        self.storage = Storage()
        self.is_left_to_vitis = self.is_doubled = False
        self.is_bus_unless_split = False  # A partition would bring this port onto the chip.
        self.home: Position | None = None  # It is new in each run of this place.

    def is_stream(self) -> bool:
        """Return whether a read takes its item away."""
        return self.storage.resource == "stream"

    def bank_shape(self, partition: Partition | None = None) -> list[int]:
        """Return the sizes of its largest bank, with -1 for one that is not a constant."""
        sizes = zip(self.partition if partition is None else partition, self.shape, strict=True)
        return [1 if s.kind == "complete" else -1 if n < 0 else -(-n // s.factor) for s, n in sizes]

    def is_registers(self, partition: Partition | None = None) -> bool:
        """Return whether each element is a register, which needs no port."""
        is_split = all(size == 1 for size in self.bank_shape(partition))
        if self.is_bus_unless_split:
            return is_split and any(map(divides, partition or ()))
        return is_split and self.storage.resource not in ("stream", "dram")


class StoreWindow(NamedTuple):
    """A memref: all or part of a store. Its indices are the store's own unless it has a `basis`.

    `operands` are the values that place it in the store.
    """

    store: Store
    locate: Callable[[list[Expr]], list[Expr]] | None = None
    basis: Op | None = None
    operands: tuple[Value, ...] = ()


class StoreCell(NamedTuple):
    """The element of an access. Those of one `pattern` differ only by their `offsets`."""

    store: Store
    indices: list[Expr]
    pattern: tuple[object, ...]
    offsets: tuple[int, ...]


def cell_at(window: StoreWindow, indices: list[Expr]) -> StoreCell:
    """Return the element of a memref that has these indices."""
    found = indices if window.locate is None else window.locate(indices)
    pattern = [(*[atom.key for atom in each.atoms], *each.coefficients) for each in found]
    return StoreCell(
        window.store, found, (window.basis, *pattern), tuple([k.constant for k in found])
    )


class Signal:
    """A value, or an access to a `cell`. It takes `count` operators, or none if it has no `cost`.

    `levels` tells through how many of them each input passes, unless that is one for all. A value
    that a loop passes on has the one of the previous iteration as `carried`.
    """

    __slots__ = (
        "bits", "carried", "cell", "cost", "count", "inputs", "is_dead", "is_irregular", "is_kept",
        "is_write", "levels", "name", "op", "owner", "place", "term", "varies", "word",
    )  # fmt: skip

    def __init__(self, op: Op, term: Term, place: Position, inputs: Sequence[Signal] = ()) -> None:
        self.op, self.term, self.place, self.inputs = op, term, place, list(inputs)
        self.owner: Datapath | None = None
        self.cost: OperatorCost | None = None
        self.word = self.name = ""
        self.bits, self.count = term.type.width, 1
        self.levels: list[int] | None = None
        self.cell: StoreCell | None = None
        self.carried: Signal | None = None
        self.is_write = self.is_irregular = self.is_kept = self.is_dead = self.varies = False


class _CellContents(NamedTuple):
    """What a cell holds at `place`. If `write` put it there, it holds the `earlier` elsewhere."""

    value: Signal
    place: Position
    write: Signal | None
    earlier: _CellContents | None


class Datapath:
    """The signals of a pipeline's iteration, or of the code between two loops, in order.

    `needs` are the other datapaths whose values it takes.
    """

    def __init__(self, costs: CostTable) -> None:
        self.signals: list[Signal] = []
        self.needs: set[Datapath] = set()
        self.exit_test: Signal | None = None
        self.is_known = True  # Each of its ops has a known latency.
        self._costs, self._select = costs, costs.of("select", 1)
        self._made: dict[object, Signal] = {}
        self._unread: dict[Store, set[Signal]] = {}
        self._contents: dict[Store, dict[object, dict[object, _CellContents]]] = {}

    def add(self, signal: Signal) -> Signal:
        """Append a signal, whose inputs may come from other datapaths."""
        for each in signal.inputs:
            if each.owner is self:
                signal.varies = signal.varies or each.varies
            elif each.owner is not None:
                each.is_kept = True
                self.needs.add(each.owner)
        signal.owner = self
        self.signals.append(signal)
        return signal

    def shared(self, key: object, signal: Signal) -> Signal:
        """Append a signal, unless an earlier one has this key."""
        if key not in self._made:
            self._made[key] = self.add(signal)
        return self._made[key]

    def select(self, op: Op, place: Position, sides: Sequence[Signal]) -> Signal:
        """Return a multiplexer, whose last input is one of the values that it picks from."""
        chosen = Signal(op, Term(sides[-1].term.type, op), place, sides)
        chosen.cost, chosen.word, chosen.varies = self._select, "select", True
        return self.add(chosen)

    def access(self, signal: Signal, cell: StoreCell, is_write: bool) -> Signal:
        """Append an access that is made whatever came before it."""
        store, accesses = cell.store, self._costs.accesses
        signal.word = "store" if is_write else "load"
        if store.is_stream():
            signal.word, signal.varies = "stream_write" if is_write else "stream_read", True
        is_off_chip = store.storage.resource == "dram"
        signal.cell, signal.is_write = cell, is_write
        signal.cost = accesses["axi_" + signal.word if is_off_chip else signal.word]
        return self.add(signal)

    def load(self, read: Signal, cell: StoreCell) -> Signal:
        """Return what a cell holds: a value that is at hand, or else what `read` fetches."""
        if cell.store.is_stream():
            return self.access(read, cell, False)
        known = self._contents.setdefault(cell.store, {}).setdefault(cell.pattern, {})
        contents, sides, taken = known.get(cell.offsets), [], set[tuple[object, int]]()
        while contents is not None and not read.place.is_within(contents.place):
            place = contents.place
            if contents.write is not None:
                sides.append(contents.value)
                is_paired = place.guard is not None and (place.guard, 1 - place.side) in taken
                if is_paired and place.parent is not None and read.place.is_within(place.parent):
                    sides.pop()
                    break  # Both sides of a guard wrote it.
                taken.add((place.guard, place.side))
            contents = contents.earlier
        value = self.access(read, cell, False) if contents is None else contents.value
        if sides:
            value = self.select(read.op, read.place, [*sides, value])
        if sides or contents is None:
            known[cell.offsets] = _CellContents(value, read.place, None, known.get(cell.offsets))
        return value

    def store(self, write: Signal, cell: StoreCell) -> None:
        """Write the first input of `write` to a cell. Writes that this one hides are dropped."""
        self.access(write, cell, True)
        if cell.store.is_stream():
            return
        patterns = self._contents.get(cell.store, {})
        known = patterns.get(cell.pattern, {})
        self._contents[cell.store] = {cell.pattern: known}  # The others may be this very element.
        if len(patterns) != 1:  # A read of another pattern may have seen any write so far.
            self._unread[cell.store] = set()
        earlier, unread = known.get(cell.offsets), self._unread.setdefault(cell.store, set())
        unread.add(write)
        while earlier is not None and earlier.place.is_within(write.place):
            if earlier.write is not None and earlier.write in unread:
                earlier.write.is_dead = True
            earlier = earlier.earlier
        known[cell.offsets] = _CellContents(write.inputs[0], write.place, write, earlier)
