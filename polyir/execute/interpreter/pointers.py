"""The cc and LLVM dialects' pointers, as translated code holds them. An array value is a list."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from polyir.execute.interpreter.memory import initialised
from polyir.execute.interpreter.scalars import undefined, unsupported


class Pointer:
    """A position in a local array."""

    __slots__ = ("data", "offset")

    def __init__(self, data: list[Any], offset: int) -> None:
        self.data, self.offset = data, offset

    def moved(self, distance: int) -> Pointer:
        """Return the pointer that lies `distance` elements on."""
        return Pointer(self.data, self.offset + int(distance))

    def read(self, count: int) -> list[Any]:
        """Return the `count` elements that start here."""
        return initialised(self.data[self._span(count)])

    def write(self, items: Sequence[Any]) -> None:
        """Overwrite the elements that start here."""
        self.data[self._span(len(items))] = items

    def _span(self, count: int) -> slice:
        if not 0 <= self.offset <= self.offset + count <= len(self.data):
            undefined(f"index {self.offset} is out of bounds: the size is {len(self.data)}")
        return slice(self.offset, self.offset + count)


def new_pointer(count: int) -> Pointer:
    """Return a pointer to `count` new, uninitialised elements."""
    return Pointer([None] * count, 0)


def pointer_only(value: object) -> Pointer:
    """Return `value`, which must be a pointer to a local array."""
    return value if isinstance(value, Pointer) else unsupported("this points to no local array")


def element_at(items: list[Any], index: int) -> Any:
    """Return an element of an array value."""
    return Pointer(items, int(index)).read(1)[0]
