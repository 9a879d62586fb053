"""Lays arrays out as a compiled program expects them, and reads them back."""

from __future__ import annotations

import subprocess
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from polyir.codegen.numbers import Number
from polyir.execute.errors import NotNativeError
from polyir.execute.interpreter.memory import Memref
from polyir.execute.interpreter.packed import Packed, wrapped
from polyir.execute.native.layout import ARENA, Word
from polyir.ir.types import Type
from polyir.support.interrupts import uninterrupted

with uninterrupted():
    import numpy as np

_ALIGNMENT = 64


class _Placed(NamedTuple):
    """Memory that starts so many bytes into the arena. `data` is kept so that its id is."""

    start: int
    data: Any
    packed: Packed
    number: Number

    def is_masked(self) -> bool:
        """Return whether C holds the numbers without their sign, in a type that is wider."""
        return self.number.unsigned and self.number.width < 8 * self.packed.numbers.itemsize

    def part_of(self, image: Any, start: int = 0) -> Any:
        """Return its bytes in an image of the arena that begins at `start`."""
        return image[self.start - start :][: self.packed.numbers.nbytes]


class ArenaImage:
    """The words and the arrays for one run. Memrefs that share memory share it there too.

    Afterwards, `traffic` has how many bytes were read of each stream argument, and those written.
    """

    def __init__(self, words: int, streams: int) -> None:
        self._streams, self.traffic = streams, list[tuple[int, bytes]]()
        self.words: Any = np.zeros(words, np.int64)
        self._placed: dict[int, _Placed] = {}
        self._end, self._is_tracked = _ALIGNMENT, False
        self._contents: Any = None
        self._states: Any = None

    def mark(self, word: Word) -> None:
        """Note that a part of the arena ends here."""
        self.words[word], self._is_tracked = self._end, True
        if self._end > ARENA // 2:
            raise NotNativeError("the arrays are too large for a compiled program")

    def add(self, word: int, memref: Memref, element: Type, number: Number, offset: int) -> None:
        """Place a memref's memory. The `word` gets the place from which its `offset` counts."""
        placed = self._placed.get(id(memref.data))
        if placed is None:
            packed = Packed.of(memref.data, element)
            if packed.states is not None and not self._is_tracked:
                raise NotNativeError("an argument holds poison, or was never written")
            placed = self._placed[id(memref.data)] = _Placed(self._end, memref.data, packed, number)
            self._end += -(-packed.numbers.nbytes // _ALIGNMENT) * _ALIGNMENT
        elif placed.is_masked() != placed._replace(number=number).is_masked():
            raise NotNativeError("a signed and an unsigned array overlap")
        self.words[word] = placed.start + (memref.offset - offset) * placed.packed.numbers.itemsize

    def exchange(self, process: subprocess.Popen[bytes]) -> bool:
        """Send all to a program, and take its answer. Returns whether that was whole."""
        assert process.stdin is not None
        assert process.stdout is not None
        tracked, returned = int(self.words[Word.TRACKED]), int(self.words[Word.CONSTANTS])
        contents: Any = np.zeros(self._end, np.uint8)
        states: Any = np.zeros(self._end - tracked, np.uint8)
        for placed in self._placed.values():
            packed = placed.packed
            bits = (
                packed.bits() & (1 << placed.number.width) - 1
                if placed.is_masked()
                else packed.bits()
            )
            placed.part_of(contents).view(bits.dtype)[:] = bits
            if packed.states is not None:
                placed.part_of(states, tracked)[:: bits.itemsize] = packed.states
        with suppress(BrokenPipeError), process.stdin as pipe:  # It may stop before it reads all.
            for part in (self.words, contents, states):
                pipe.write(part.data)
        self._contents, self._states = contents, states
        if not _read_into(process.stdout, self.words):
            return False
        if self.words[Word.SITE]:
            return True
        rest = contents[:returned], states[: returned - tracked]
        return all(_read_into(process.stdout, part) for part in rest) and all(
            self._read_traffic(process.stdout) for _ in range(self._streams)
        )

    def _read_traffic(self, pipe: Any) -> bool:
        sizes: Any = np.zeros(2, np.int64)
        if not _read_into(pipe, sizes):
            return False
        taken, written = sizes.tolist()
        self.traffic.append((taken, pipe.read(written)))
        return bool(len(self.traffic[-1][1]) == written)

    def update(self, packed: Iterable[Memref], listed: Iterable[Memref]) -> None:
        """Give memrefs what the program left in them: some packed, and others in their lists."""
        lists = {id(memref.data): memref.data for memref in listed}
        for key, data in lists.items():
            data[:] = self._left_in(self._placed[key]).unpacked()
        moved = [(each, id(each.data)) for each in packed if id(each.data) not in lists]
        made = {key: self._left_in(self._placed[key]) for key in {key for _, key in moved}}
        for memref, key in moved:
            memref.data = made[key]

    def _left_in(self, placed: _Placed) -> Packed:
        before, tracked, states = placed.packed, int(self.words[Word.TRACKED]), None
        numbers = placed.part_of(self._contents).view(before.numbers.dtype)
        if placed.start >= tracked:
            states = placed.part_of(self._states, tracked)[:: numbers.itemsize]
        numbers = wrapped(numbers, before.element) if placed.is_masked() else numbers
        return Packed(numbers, before.element, states)


def _read_into(pipe: Any, array: Any) -> bool:
    return bool(pipe.readinto(array.data) == array.nbytes)
