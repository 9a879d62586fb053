"""The elements of a large array, kept in NumPy until the interpreter needs them as a list."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from contextlib import suppress
from enum import IntEnum
from itertools import repeat
from typing import Any

from polyir.execute.interpreter.memory import Memref
from polyir.execute.interpreter.scalars import POISON
from polyir.ir.encoded import has_bits
from polyir.ir.floats import format_of
from polyir.ir.literals import to_bits
from polyir.ir.types import Type
from polyir.support.interrupts import uninterrupted

with uninterrupted():
    import numpy as np

NUMPY_FLOATS = {"f16": np.float16, "f32": np.float32, "f64": np.float64}


class State(IntEnum):
    """What an element is, apart from its bits. The states are separate bits, for quick tests."""

    DEFINED = 0
    UNINITIALISED = 1
    POISON = 2
    FREED = 4
    CONSTANT = 8


_STAND_INS = {State.UNINITIALISED: None, State.POISON: POISON}


def packed_dtype(element: Type) -> Any:
    """Return the NumPy type that holds the interpreter's numbers of a type, or None."""
    if format_of(element) is not None:
        return np.dtype(NUMPY_FLOATS[element.key]) if element.key in NUMPY_FLOATS else None
    if not has_bits(element) or not 0 < element.width <= 64:
        return None
    return np.dtype(f"i{max(1 << (element.width - 1).bit_length(), 8) // 8}")


def wrapped(integers: Any, element: Type) -> Any:
    """Return the signed numbers that have the low bits of NumPy's integers."""
    dtype = packed_dtype(element)
    spare = 8 * dtype.itemsize - element.width
    return integers.astype(dtype) << spare >> spare if spare else integers.astype(dtype)


class Packed:
    """A Memref's `data`, which nothing writes to. Without `states`, all elements are defined."""

    def __init__(self, numbers: Any, element: Type, states: Any = None) -> None:
        self.numbers, self.element = numbers, element
        self.states = states if states is not None and states.any() else None

    @staticmethod
    def of(items: Sequence[Any] | Packed, element: Type) -> Packed:
        """Return the packed form of the interpreter's elements."""
        if isinstance(items, Packed):
            return items
        dtype, numbers = packed_dtype(element), None
        states: Any = None
        with suppress(Exception), np.errstate(all="ignore"):  # Poison raises, and so does None.
            numbers = np.fromiter(items, dtype, len(items))
        if numbers is None or (dtype.kind == "f" and np.isnan(numbers).any()):  # None can be a NaN.
            states = np.zeros(len(items), np.uint8)
            for state, stand_in in _STAND_INS.items():
                states[np.fromiter(map(operator.is_, items, repeat(stand_in)), bool)] = state
            items = np.where(states, 0, np.array(items, object)).tolist()
            numbers = np.array(items, dtype)
            for index in np.flatnonzero(numbers != numbers).tolist():
                numbers.view(f"u{dtype.itemsize}")[index] = to_bits(items[index], element)
        return Packed(numbers, element, states)

    @staticmethod
    def zeros(count: int, element: Type) -> Packed:
        """Return so many elements that are 0."""
        return Packed(np.zeros(count, packed_dtype(element)), element)

    def as_constant(self) -> Packed:
        """Return the same elements, in states that forbid a write."""
        states: Any = np.zeros(len(self), np.uint8) if self.states is None else self.states
        return Packed(self.numbers, self.element, states | np.uint8(State.CONSTANT))

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, index: int) -> Any:
        return self.taken(slice(index, index + 1)).unpacked()[0]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.unpacked())

    def taken(self, positions: Any) -> Packed:
        """Return the elements at a slice, or at an array of positions."""
        states = None if self.states is None else self.states[positions]
        return Packed(self.numbers[positions], self.element, states)

    def bits(self) -> Any:
        """Return the numbers as unsigned integers."""
        return self.numbers.view(f"u{self.numbers.itemsize}")

    def unpacked(self) -> list[Any]:
        """Return the elements as the interpreter holds them."""
        with np.errstate(invalid="ignore"):
            items: list[Any] = self.numbers.tolist()
        if (floats := format_of(self.element)) is not None:
            nans, bits = np.flatnonzero(np.isnan(self.numbers)), self.bits()
            known = {each: floats.from_bits(each) for each in np.unique(bits[nans]).tolist()}
            for index, each in zip(nans.tolist(), bits[nans].tolist(), strict=True):
                items[index] = known[each]
        for state, stand_in in _STAND_INS.items() if self.states is not None else ():
            for index in np.flatnonzero(self.states == state).tolist():
                items[index] = stand_in
        return items

    def first_unlike(self, actual: Packed) -> int | None:
        """Return where `actual` first lacks a defined element of this. All NaNs are alike."""
        unlike = self.bits() != actual.bits()
        if self.numbers.dtype.kind == "f" and unlike.any():
            unlike &= ~(np.isnan(self.numbers) & np.isnan(actual.numbers))
        if actual.states is not None:
            unlike |= actual.states != State.DEFINED
        if self.states is not None:
            unlike &= self.states == State.DEFINED
        return int(unlike.argmax()) if unlike.any() else None


def packed_items(memref: Memref, element: Type) -> Packed:
    """Return the elements of a memref, in row-major order."""
    if not isinstance(memref.data, Packed):
        return Packed.of(memref.items(), element)
    addresses = memref.addresses()
    if isinstance(addresses, range):
        return memref.data.taken(slice(addresses.start, addresses.stop))
    return memref.data.taken(np.array(addresses, np.intp))


def unpack(values: Sequence[Any]) -> None:
    """Give each memref that has packed elements a list. Those that overlap still do."""
    arrays = [(v, v.data) for v in values if isinstance(v, Memref) and isinstance(v.data, Packed)]
    lists = {data: data.unpacked() for data in {data for _, data in arrays}}
    for memref, data in arrays:
        memref.data = lists[data]
