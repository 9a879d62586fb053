"""The buffers and streams between dataflow nodes."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from itertools import cycle, islice
from typing import Any, NoReturn

from polyir.execute.interpreter.memory import (
    Memref,
    Tensor,
    allocate,
    element_type,
    fill,
    from_literal,
    outside,
    sizes_of,
)
from polyir.execute.interpreter.scalars import undefined, unsupported
from polyir.ir.attributes import Attribute
from polyir.ir.encoded import has_bits
from polyir.ir.literals import from_bits
from polyir.ir.types import MEMREF, Type, stream_in

_ARBITRARY_BITS = 0x3D3D3D3D3D3D3D3D


class ItemQueue:
    """A queue of any depth: as nodes run in order, a writer cannot wait for its reader."""

    def __init__(self) -> None:
        self.items: Any = deque()  # A compiled run leaves an argument's packed.

    def write(self, value: Any) -> None:
        """Append a value."""
        self.items.append(value)

    def read(self) -> Any:
        """Remove the oldest value, and return it."""
        if not self.items:
            unsupported("the stream is empty when the nodes run in order")
        return self.items.popleft()

    def write_block(self, block: Memref | Tensor) -> None:
        """Append the elements of an array."""
        self.items.extend(block.items() if isinstance(block, Memref) else block.items)

    def read_block(self, type_: Type) -> Memref | Tensor:
        """Remove the elements of an array, and return a new one that has them."""
        sizes = sizes_of(type_, ())
        items = [self.read() for _ in range(math.prod(sizes))]
        if type_.kind != MEMREF:
            return Tensor(sizes, items)
        made = allocate(type_, ())
        fill(made, items)
        return made


class FedStream(ItemQueue):
    """A stream argument that never runs dry. `items` has what was written, which no read reaches.

    It gives what `more` returns, batch after batch; with a `period`, only so many, over and over.
    A copy shares `supply`, and so gives the same.
    """

    def __init__(self, more: Callable[[], list[Any]], supply: list[Any], period: int = 0) -> None:
        super().__init__()
        self.more, self._supply, self.period = more, supply, period
        self.taken = 0

    def read(self) -> Any:
        """Return the next of the values that it is fed."""
        position = self.taken % self.period if self.period else self.taken
        while position >= len(self._supply):
            self._supply += self.more()
        self.taken += 1
        return self._supply[position]

    def one_round(self) -> list[Any]:
        """Return the values that it repeats, or else those that it has without asking for more."""
        while len(self._supply) < self.period:
            self._supply += self.more()
        return self._supply[: self.period or None]

    def given(self) -> list[Any]:
        """Return the values that have been read."""
        if self.taken <= len(self._supply) and self.taken <= (self.period or self.taken):
            return self._supply[: self.taken]
        return list(islice(cycle(self.one_round()), self.taken))

    def upcoming(self) -> list[Any]:
        """Return at least the first batch of the values that it gives."""
        if not self._supply:
            self._supply += self.more()
        return self._supply

    def rewind(self) -> None:
        """Forget what was read and written."""
        self.items, self.taken = deque(), 0

    def copy(self) -> FedStream:
        """Return an unused stream that gives the same values."""
        return FedStream(self.more, self._supply, self.period)


def _run_dry() -> NoReturn:
    undefined("this reads more items than the inputs give the stream")


def given_streams(type_: Type, supplies: list[list[Any]]) -> FedStream | Tensor:
    """Return a stream argument, or an array of them, that is fed just these items."""
    streams = [FedStream(_run_dry, items) for items in supplies]
    return streams[0] if type_.shape is None else Tensor(type_.shape, streams)


def number_type_in(type_: Type) -> Type:
    """Return the type of the numbers that a stream or an array holds, or any other type itself."""
    stream = stream_in(type_)
    return element_type(type_ if stream is None or stream.item is None else stream.item)


def fed_streams(argument: Any) -> list[FedStream]:
    """Return the streams of an argument that is one, or an array of them; otherwise none."""
    items = argument.items if isinstance(argument, Tensor) else [argument]
    return items if items and isinstance(items[0], FedStream) else []


def with_own_streams(argument: Any) -> Any:
    """Return a stream argument's copy, or any other argument itself."""
    copies = [each.copy() for each in fed_streams(argument)]
    if not copies:
        return argument
    return Tensor(argument.sizes, copies) if isinstance(argument, Tensor) else copies[0]


def new_streams(type_: Type, spend: Callable[[int], None]) -> ItemQueue | Tensor:
    """Return an empty stream, or an array of them, and spend a step on each of those."""
    if type_.shape is None:
        return ItemQueue()
    sizes = sizes_of(type_, ())
    spend(math.prod(sizes))
    return Tensor(sizes, [ItemQueue() for _ in range(math.prod(sizes))])


def stream_at(streams: Tensor, indices: list[int]) -> Any:
    """Return one of an array of streams."""
    position = 0
    for index, size in zip(indices, streams.sizes, strict=True):
        if not 0 <= index < size:
            outside(streams, *indices)
        position = position * size + index
    return streams.items[position]


def new_buffer(type_: Type, initial: Attribute | None, is_constant: bool) -> Memref:
    """Return a buffer that holds its initial value.

    Without one it holds arbitrary bits, which ScaleHLS loads and then selects away.
    """
    if initial is not None:
        return from_literal(type_, initial, is_constant, "buffer")
    made, element = allocate(type_, ()), element_type(type_)
    if has_bits(element):
        made.data = [arbitrary_number(element)] * len(made.data)
    return made


def arbitrary_number(type_: Type) -> Any:
    """Return what a buffer holds before it is written."""
    return from_bits(_ARBITRARY_BITS % (1 << type_.width), type_)
