"""Finds the arrays that are wholly written before they are read, and so need no clearing.

It follows the loads and stores as the writer makes them. The elements that are certainly written
are the bits of one integer, and a loop that is sure to run spreads a store's bits by shifts.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from polyir.affine.expr import Expr
from polyir.codegen.arrays import CArray
from polyir.codegen.code import Code

_MAX_ELEMENTS = 1 << 20


class CountedLoop(NamedTuple):
    """A loop whose `variable` takes `trips` values, from `start` on and `step` apart."""

    variable: Expr
    start: Expr
    step: int
    trips: int


@dataclass
class _Watched:
    """An array that is declared in the last of `blocks`, and has not been read too early."""

    blocks: list[int]
    size: int
    then: Callable[[], None]
    written: int = 0
    pending: int = 0  # These are written once the inner block `pending_in` has ended.
    pending_in: int = -1
    calls: int = 0  # So many calls get the array only to overwrite it.
    stores: dict[Expr, list[int]] = field(default_factory=dict)  # These are blocks, by address.


def _spread(bits: int, distance: int, count: int) -> int:
    """Return `count` copies of `bits` in one, each `distance` above the one before."""
    done = 1
    while done < count:
        more = min(done, count - done)
        bits, done = bits | bits << more * distance, done + more
    return bits


class Overwrites:
    """Watches the arrays of one function. Any use but a load or a store counts as a read."""

    def __init__(self, code: Code) -> None:
        self._code = code
        self._arrays: dict[str, _Watched] = {}
        self._stored: dict[str, None] = {}
        self._loops: dict[int, CountedLoop] = {}

    def watch(self, array: CArray, then: Callable[[], None]) -> None:
        """Call `then` if the array just declared turns out to be overwritten before any read."""
        size = math.prod(array.dims)
        if self._code.folds and array.dims and size <= _MAX_ELEMENTS:
            # A parameter belongs to the function's body, which is the first block.
            self._arrays[array.name] = _Watched(self._code.blocks.copy() or [0], size, then)

    def in_loop(self, loop: CountedLoop) -> None:
        """Note that the block just opened is the body of this loop."""
        if loop.trips > 0:
            self._loops[self._code.blocks[-1]] = loop

    def _find(self, name: str) -> _Watched | None:
        found, blocks = self._arrays.get(name), self._code.blocks
        if found is None or blocks[: len(found.blocks)] != found.blocks:
            return None
        if found.pending_in not in blocks:
            found.written, found.pending = found.written | found.pending, 0
        return found

    def load(self, array: CArray, subscripts: Sequence[Expr]) -> None:
        """Note a load. It is harmless after a store to the same place in a block around it."""
        found = self._find(array.name)
        if found is not None and found.written.bit_count() < found.size:
            stores = found.stores.get(array.address(subscripts), ())
            if not any(block in self._code.blocks for block in stores):
                del self._arrays[array.name]

    def store(self, array: CArray, subscripts: Sequence[Expr]) -> None:
        """Note a store."""
        if found := self._find(array.name):
            address = array.address(subscripts)
            found.stores.setdefault(address, []).append(self._code.blocks[-1])
            self._write(array.name, found, address, 1)

    def hand_over(self, array: CArray, size: int) -> None:
        """Note that the next call overwrites `size` elements from the array's offset on."""
        if found := self._find(array.name):
            found.calls += 1
            self._write(array.name, found, array.offset, size)

    def _write(self, name: str, found: _Watched, address: Expr, width: int) -> None:
        inner, bits = self._code.blocks[len(found.blocks) :], (1 << width) - 1
        for block in reversed(inner):
            loop = self._loops.get(block)
            if loop is None:
                return
            factor = address.coefficient(loop.variable.atoms[0].key)
            distance = abs(factor * loop.step)
            width += distance * (loop.trips - 1)
            if width > found.size:
                return
            lowest = loop.start.shifted(loop.step * (loop.trips - 1) if factor < 0 else 0)
            address = address.plus(lowest.minus(loop.variable).scaled(factor))
            bits = _spread(bits, distance, loop.trips if distance else 1)
        if not address.atoms and 0 <= address.constant <= found.size - width:
            found.pending |= bits << address.constant
            found.pending_in = inner[0] if inner else -1
            self._stored[name] = None

    def settle(self) -> None:
        """Give the verdict on each array that is now complete. Call this between statements."""
        for name in list(self._stored):
            found = self._find(name)
            if found is not None and found.pending:
                continue
            del self._stored[name]
            if found is not None and found.written.bit_count() == found.size:
                if found.blocks == self._code.blocks:
                    del self._arrays[name]
                    if self._code.uses_as_a_whole(name) == found.calls:
                        found.then()
