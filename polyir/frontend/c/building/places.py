"""Where C's objects live, and the addresses that lead into them.

A number is a register unless it is in an array or a global. An array of structs is a struct of
arrays. An address is known at import but for its subscripts, so a pointer stays in one array.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from polyir.frontend.errors import TranslationError
from polyir.frontend.types import ScalarType
from polyir.frontend.values import TypedMemref, TypedValue


@dataclass(eq=False)
class Register:
    """A variable whose values become SSA values. A pointer has no `type`."""

    name: str
    type: ScalarType | None
    is_copy: bool = False  # It only lends an address to a value that never changes.
    is_choice: bool = False  # It is a copy of the object that a condition picked.


@dataclass(eq=False)
class Cells:
    """A memref, or streams. It `is_interleaved` if the caller has it in an array of structs."""

    array: TypedMemref
    is_interleaved: bool = False
    has_ended: bool = False
    is_choice: bool = False
    is_set: bool = False  # A store to it has been built.
    is_patched: bool = False  # The first such store sets only some bits of an element.


@dataclass(eq=False)
class Record:
    """The members of a struct. One that `stands_for` a parameter may turn out to be an array."""

    members: dict[str, Storage]
    stands_for: str = ""


Storage = Register | Cells | Record


@dataclass(frozen=True)
class Address:
    """An object, or a part of an array. It serves as an lvalue, and as the value of a pointer.

    The object has the `sizes`, and `outer` picks it from the arrays of structs around it. If it
    `is_flat`, its one subscript counts single elements over all its axes.
    """

    storage: Storage
    sizes: tuple[TypedValue | None, ...] = ()
    subscripts: tuple[TypedValue, ...] = ()
    outer: tuple[TypedValue, ...] = ()
    is_flat: bool = False

    def parts(self) -> list[TypedValue]:
        """Return the numbers in which two pointers into one array may differ."""
        return [*self.outer, *self.subscripts]

    def with_parts(self, parts: list[TypedValue]) -> Address:
        """Return the address with other `parts`."""
        split = len(self.outer)
        return replace(self, outer=tuple(parts[:split]), subscripts=tuple(parts[split:]))

    def is_like(self, other: Address) -> bool:
        """Return whether two addresses differ only in their parts."""
        is_alike = self.is_flat == other.is_flat and len(self.subscripts) == len(other.subscripts)
        return self.storage is other.storage and is_alike


@dataclass(frozen=True)
class BitSlice:
    """Some adjacent bits of a number, from `low` on."""

    whole: Place
    low: TypedValue
    length: int
    is_reversed: bool = False


@dataclass(frozen=True)
class Joined:
    """The bits of two numbers, side by side."""

    high: Place
    low: Place


Place = Address | BitSlice | Joined


def leaves_of(storage: Storage) -> Iterator[Register | Cells]:
    """Yield the registers and the cells of an object, in the order of their declarations."""
    if isinstance(storage, Record):
        for member in storage.members.values():
            yield from leaves_of(member)
    else:
        yield storage


def as_choice(copy: Address) -> Address:
    """Return an object that stands for one of several, and so may only be read, and at once."""
    for leaf in leaves_of(copy.storage):
        leaf.is_choice = True
    return copy


def refuse_choice(place: Place) -> None:
    """Raise an error if a place is only a copy of the object that a condition picked."""
    if isinstance(place, BitSlice):
        refuse_choice(place.whole)
    elif isinstance(place, Joined):
        refuse_choice(place.high)
        refuse_choice(place.low)
    elif any(leaf.is_choice for leaf in leaves_of(place.storage)):
        raise TranslationError(
            "polyir can read a choice between two objects, but not set it or refer to it; use an if"
        )


def rebuilt(storage: Storage, change: Callable[[Register | Cells], Storage]) -> Storage:
    """Return an object like `storage`, with other leaves."""
    if not isinstance(storage, Record):
        return change(storage)
    members = {name: rebuilt(member, change) for name, member in storage.members.items()}
    return Record(members, storage.stands_for)
