"""The buffers and streams between dataflow nodes."""

from __future__ import annotations

from collections import deque
from typing import Any

from polyir.execute.interpreter.memory import Memref, allocate, element_type, from_literal
from polyir.execute.interpreter.scalars import unsupported
from polyir.ir.attributes import Attribute
from polyir.ir.literals import from_bits, is_number_type
from polyir.ir.types import Type

_ARBITRARY_BITS = 0x3D3D3D3D3D3D3D3D


class Stream:
    """A queue of any depth: as nodes run in order, a writer cannot wait for its reader."""

    def __init__(self) -> None:
        self.items: deque[Any] = deque()

    def write(self, value: Any) -> None:
        """Append a value."""
        self.items.append(value)

    def read(self) -> Any:
        """Remove the oldest value, and return it."""
        if not self.items:
            unsupported("the stream is empty when the nodes run in order")
        return self.items.popleft()


def new_buffer(type_: Type, initial: Attribute | None, is_constant: bool) -> Memref:
    """Return a buffer that holds its initial value.

    Without one it holds arbitrary bits, which ScaleHLS loads and then selects away.
    """
    if initial is not None:
        return from_literal(type_, initial, is_constant, "buffer")
    made, element = allocate(type_, ()), element_type(type_)
    if is_number_type(element):
        made.data = [from_bits(_ARBITRARY_BITS % (1 << element.width), element)] * len(made.data)
    return made
