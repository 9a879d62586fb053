"""What the interpreted code holds the cc dialect's pointers in. An array value is a list."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from polyir.execute.interpreter.memory import uninitialised
from polyir.execute.interpreter.scalars import undefined, unsupported


class Pointer:
    __slots__ = ("data", "offset")

    def __init__(self, data: list[Any], offset: int) -> None:
        self.data, self.offset = data, offset

    def moved(self, distance: int) -> Pointer:
        return Pointer(self.data, self.offset + int(distance))

    def read(self, count: int) -> list[Any]:
        items = self.data[self._span(count)]
        return uninitialised() if any(item is None for item in items) else items

    def write(self, items: Sequence[Any]) -> None:
        self.data[self._span(len(items))] = items

    def _span(self, count: int) -> slice:
        if not 0 <= self.offset <= self.offset + count <= len(self.data):
            undefined(f"index {self.offset} is out of bounds: the size is {len(self.data)}")
        return slice(self.offset, self.offset + count)


def new_pointer(count: int) -> Pointer:
    return Pointer([None] * count, 0)


def pointer_only(value: object) -> Pointer:
    return value if isinstance(value, Pointer) else unsupported("this points to no local array")


def element_at(items: list[Any], index: int) -> Any:
    return Pointer(items, int(index)).read(1)[0]
