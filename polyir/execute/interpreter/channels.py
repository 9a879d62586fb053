"""The buffers and streams between dataflow nodes."""

from __future__ import annotations

from collections import deque
from typing import Any

from polyir.execute.interpreter.memory import Memref, allocate, fill
from polyir.execute.interpreter.scalars import unsupported
from polyir.ir.attributes import Attribute
from polyir.ir.literals import from_bits, is_number_type, number_of, numbers_of
from polyir.ir.types import Type

_LEFTOVER_BITS = 0x3D3D3D3D3D3D3D3D


class Stream:
    """A queue of any depth: as nodes run in order, a writer cannot wait for its reader."""

    def __init__(self) -> None:
        self.items: deque[Any] = deque()

    def write(self, value: Any) -> None:
        self.items.append(value)

    def read(self) -> Any:
        if not self.items:
            unsupported("the stream is empty when the nodes run in order")
        return self.items.popleft()


def new_buffer(type_: Type, initial: Attribute | None, is_constant: bool) -> Memref:
    """Without an initial value it holds leftovers, which ScaleHLS loads and then selects away."""
    made, element = allocate(type_, ()), type_.element
    assert element is not None
    if initial is None:
        if is_number_type(element):
            leftover = from_bits(_LEFTOVER_BITS % (1 << element.width), element)
            made.data = [leftover] * len(made.data)
        return made
    size, scalar = len(made.addresses()), number_of(initial, element)
    values = numbers_of(initial, element, size) if scalar is None else [scalar] * size
    if values is None:
        unsupported("polyir cannot read the buffer's initial value")
    fill(made, values)
    if is_constant:
        made.data = tuple(made.data)
    return made
