"""Feeds the stream arguments of a compiled program, and takes back what it did to them."""

from __future__ import annotations

import math
from typing import Any

from polyir.codegen.arrays import CStream
from polyir.execute.errors import NotNativeError
from polyir.execute.interpreter.channels import FedStream, fed_streams, number_type_in
from polyir.execute.interpreter.memory import Memref
from polyir.execute.interpreter.packed import Packed, packed_dtype, wrapped
from polyir.execute.native.arena import ArenaImage
from polyir.execute.native.unit import NativeUnit
from polyir.ir.types import Type
from polyir.support.interrupts import uninterrupted

with uninterrupted():
    import numpy as np


class StreamParameter:
    """A stream or an array of them, which are the program's streams from the number `first` on.

    Its words say where their values lie, how many bytes each stream has, and whether those repeat.
    """

    def __init__(self, unit: NativeUnit, type_: Type, held: CStream, first: int) -> None:
        self.first, self.count = first, math.prod(held.dims)
        self._element, self._number = number_type_in(type_), held.element
        self._words = [unit.new_word() for _ in range(3)]

    def opening_code(self) -> str:
        """Return the call that prepares the streams, and gives the argument."""
        return f"polyir_open({self.first}, {self.count}, polyir_words + {self._words[0]})"

    def add_to(self, image: ArenaImage, argument: Any) -> list[FedStream]:
        """Place what an argument's streams are fed, and return them."""
        streams = fed_streams(argument)
        rounds = [each.one_round() for each in streams]
        if len(streams) != self.count or len(set(map(len, rounds))) != 1:
            raise NotNativeError("a stream argument is not fed evenly")
        packed = Packed.of([item for each in rounds for item in each], self._element)
        image.add(self._words[0], Memref(packed, 0, 0, (), ()), self._element, self._number, 0)
        image.words[self._words[1]] = packed.numbers.nbytes // self.count
        image.words[self._words[2]] = streams[0].period
        return streams

    def update(self, streams: list[FedStream], traffic: list[tuple[int, bytes]]) -> None:
        """Give the streams the bytes that the program read from each, and those that it wrote."""
        dtype = packed_dtype(self._element)
        for stream, (taken, written) in zip(streams, traffic[self.first :], strict=False):
            numbers: Any = np.frombuffer(written, dtype)
            numbers = numbers if self._number.is_float else wrapped(numbers, self._element)
            stream.taken, stream.items = taken // dtype.itemsize, Packed(numbers, self._element)
