"""How many cycles the accesses of one iteration need at the ports of an array's banks."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Final, NamedTuple

from polyir.affine.expr import Expr
from polyir.affine.intervals import Interval
from polyir.dialects.directives.partitions import Partition, Split, divides
from polyir.estimation.design.datapaths import Signal, Store, StoreCell
from polyir.estimation.design.places import Position

_MANY: Final = 1 << 30
_MOST_TRIES: Final = 200


class Ports(NamedTuple):
    """A bank serves so many reads, so many writes, and so many of both in a cycle."""

    reads: int
    writes: int
    both: int


_PORTS: Final = {
    "ram_1p": Ports(1, 1, 1),
    "rom_1p": Ports(1, 1, 1),
    "ram_2p": Ports(2, 1, 2),
    "ram_s2p": Ports(1, 1, 2),
    "ram_1wnr": Ports(_MANY, 1, _MANY),
    "rom_np": Ports(_MANY, 1, _MANY),
}


def ports_of(store: Store, is_split: bool = False) -> Ports:
    """Return the ports of each of a store's banks: as it is, or once it `is_split`."""
    stays = not (is_split and store.is_bus_unless_split)
    if stays and store.storage.resource in ("stream", "dram"):
        return Ports(1, 1, 2)
    return _PORTS.get(store.storage.ports, Ports(2, 2, 2))


class Pressure(NamedTuple):
    """The busiest bank of a store needs so many `cycles` for these `accesses`."""

    store: Store
    cycles: int
    accesses: list[Signal]


class PortLoad:
    """The accesses of one iteration to one store. `interval` bounds an index."""

    def __init__(self, accesses: list[Signal], interval: Callable[[Expr], Interval]) -> None:
        self._cells = {each: each.cell for each in accesses if each.cell is not None}
        self._interval, self.store = interval, self._cells[accesses[0]].store

    def pressure(self, partition: Partition | None = None) -> Pressure:
        """Return the load on the busiest bank, under the store's partition or another."""
        store = self.store
        splits = store.partition if partition is None else partition
        ports = ports_of(store, any(map(divides, splits)))
        if store.is_stream():
            splits = (Split("complete"),) * len(store.shape)
        elif store.is_registers(splits):
            return Pressure(store, 1, [])
        # Accesses whose banks move differently may meet, and those that move alike keep their gap.
        groups: dict[object, dict[object, list[Signal]]] = {}
        for access, cell in self._cells.items():
            motion, offset = self._bank(cell, splits)
            groups.setdefault(motion, {}).setdefault(offset, []).append(access)
        worst = [max(banks.values(), key=lambda b: _cycles(b, ports)) for banks in groups.values()]
        busiest = [access for bank in worst for access in bank]
        return Pressure(store, math.ceil(_cycles(busiest, ports)), busiest)

    def _bank(self, cell: StoreCell, partition: Partition) -> tuple[object, object]:
        if cell.pattern[0] is not None:
            return cell.pattern, None
        motions, offsets = [], []
        for split, index, size in zip(partition, cell.indices, self.store.shape, strict=False):
            terms = list(zip([atom.key for atom in index.atoms], index.coefficients, strict=True))
            if split.kind == "cyclic":
                motions.append(tuple([(k, n % split.factor) for k, n in terms if n % split.factor]))
                offsets.append(index.constant % split.factor)
            elif split.kind != "none":
                length = 1 if split.kind == "complete" else max(-(-size // split.factor), 1)
                low, high = self._interval(index)
                motions.append(() if low // length == high // length else tuple(terms))
                offsets.append(low // length)
        return tuple(motions), tuple(offsets)

    def smallest_partition(self, cycles: int) -> Partition | None:
        """Return a partition of few banks under which the accesses take at most so many cycles."""
        choices = [self._splits(axis, size) for axis, size in enumerate(self.store.shape)]
        tried = itertools.islice(itertools.product(*choices), _MOST_TRIES**2)
        enough = _cycles(list(self._cells), ports_of(self.store, True)) / cycles
        large = [each for each in tried if _banks(each) >= enough]
        for partition in sorted(large, key=_banks)[:_MOST_TRIES]:
            if self.pressure(partition).cycles <= cycles:
                sizes = zip(partition, self.store.shape, strict=True)
                return tuple([Split("complete") if 1 < n == s.factor else s for s, n in sizes])
        return None

    def _splits(self, axis: int, size: int) -> list[Split]:
        cells = [each for each in self._cells.values() if each.pattern[0] is None]
        offsets = sorted({each.offsets[axis] for each in cells})
        if len(offsets) < 2:
            return [Split()]
        count, gap = len(offsets), math.gcd(*[each - offsets[0] for each in offsets])
        wanted = {*range(2, min(count, 16) + 1), *[-(-count // k) for k in range(1, 9)]}
        factors = sorted(n for n in wanted | {offsets[-1] - offsets[0] + 1} if n > 1)
        kinds = ["cyclic", "block"] if gap > 1 and size > 0 else ["cyclic"]
        return [Split(), *[Split(k, n) for n in factors for k in kinds if not 0 < size < n]]

    def inferred_partition(self) -> Partition:
        """Return the store's partition, made finer so that the copies of an access lie apart."""
        cells, found = self._cells.values(), list(self.store.partition)
        for axis, split in enumerate(found) if all(c.pattern[0] is None for c in cells) else ():
            offsets = [each.offsets[axis] for each in cells]
            span = max(offsets) - min(offsets) + 1
            if span > 1 and not any(each.indices[axis].atoms for each in cells):
                found[axis] = Split("complete")
            elif span > split.factor and split.kind != "complete" and span <= len(cells):
                found[axis] = Split("cyclic", span)
        return tuple(found)


def _banks(partition: Partition) -> int:
    return math.prod([split.factor for split in partition])


def _cycles(accesses: list[Signal], ports: Ports) -> float:
    writes = _at_once([each.place for each in accesses if each.is_write])
    reads = _at_once([each.place for each in accesses if not each.is_write])
    both = _at_once([each.place for each in accesses]) if reads and writes else reads + writes
    return max(reads / ports.reads, writes / ports.writes, both / ports.both)


def _at_once(places: Iterable[Position]) -> int:
    """Return how many of these places can run in one iteration: two sides of a guard cannot."""
    counts = Counter(places)
    if len(counts) < 2:
        return counts.total()
    while len(counts) > 1:
        depth = max(place.depth for place in counts)
        sides: dict[tuple[Position, object], int] = {}
        for place in [each for each in counts if each.depth == depth]:
            assert place.parent is not None
            key = place.parent, place.guard or place
            sides[key] = max(sides.get(key, 0), counts.pop(place))
        for (parent, _), count in sides.items():
            counts[parent] += count
    return counts.total()
