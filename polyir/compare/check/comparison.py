"""Decides whether what program A produced allows what program B did."""

from __future__ import annotations

import math
import operator
from collections import deque
from collections.abc import Iterable
from itertools import zip_longest
from typing import Any

from polyir.execute.interpreter.channels import ItemQueue, number_type_in
from polyir.execute.interpreter.memory import Memref, Tensor, row_major
from polyir.execute.interpreter.scalars import POISON, Approximate, is_close, tolerance
from polyir.ir.encoded import has_bits
from polyir.ir.floats import StoredNaN, format_of
from polyir.ir.literals import to_bits, write_number
from polyir.ir.syntax import count
from polyir.ir.types import TENSOR, Type, shaped


class Comparison:
    """Compares values. `tolerances` collects those that it had to use, by the type's name.

    It `is_loosened` once fastmath flags of B alone have let a value vary. It `ignores_payloads`
    of NaNs after a compiled run, which cannot tell a copied NaN from a computed one.
    """

    def __init__(self) -> None:
        self.tolerances: dict[str, float] = {}
        self.is_loosened = self.ignores_payloads = self.ignores_rounding = False
        self.element: tuple[str, list[int]] | None = None  # This is the last one that differed.

    def difference(self, name: str, expected: Any, actual: Any, type_: Type) -> str:
        """Return a message on the first element that differs, or nothing if none does."""
        if isinstance(expected, ItemQueue):
            return self._stream_difference(name, expected, actual, type_)
        if not isinstance(expected, Memref | Tensor):
            if self._allows(expected, actual, type_):
                return ""
            return f"{name} is {_shown(expected, type_)} in A but {_shown(actual, type_)} in B"
        if expected.sizes != actual.sizes:
            return f"{name} has the sizes {expected.sizes} in A but {actual.sizes} in B"
        assert type_.element is not None
        for position, (one, other) in _pairs_to_compare(expected, actual, type_.element):
            is_same = one is other or (type(one) is float is type(other) and one and one == other)
            if not is_same and not self._allows(one, other, type_.element):
                strides = row_major(expected.sizes)
                indices = [position // s % n for s, n in zip(strides, expected.sizes, strict=True)]
                self.element = name, indices
                return self.difference(f"{name}{indices}", one, other, type_.element)
        return ""

    def _stream_difference(
        self, name: str, expected: ItemQueue, actual: ItemQueue, type_: Type
    ) -> str:
        ours, theirs = [getattr(each, "taken", 0) for each in (expected, actual)]
        if ours != theirs:
            return f"A reads {count(ours, 'number')} from {name}, but B reads {theirs}"
        ours, theirs = len(expected.items), len(actual.items)
        if ours != theirs:
            return f"A writes {count(ours, 'number')} to {name}, but B writes {theirs}"
        lists = [
            list(s.items) if isinstance(s.items, deque) else s.items for s in (expected, actual)
        ]
        written = [Memref(each, 0, 0, (ours,), (1,)) for each in lists]
        listing = shaped(TENSOR, (ours,), number_type_in(type_))
        return self.difference(f"(what is written to {name})", written[0], written[1], listing)

    def _allows(self, expected: Any, actual: Any, type_: Type) -> bool:
        """Poison and uninitialised memory may become anything, and a computed NaN any NaN."""
        if expected is None or expected is POISON:
            return True
        if actual is None or actual is POISON:
            return False
        if isinstance(expected, Memref | Tensor | ItemQueue):
            return not self.difference("", expected, actual, type_)
        floats = format_of(type_)
        if floats is None:
            return bool(expected == actual)
        if self.ignores_rounding:
            return True  # Regrouping can change a float by any amount.
        if isinstance(actual, Approximate) and not isinstance(expected, Approximate):
            self.is_loosened = True
        if math.isnan(expected) and math.isnan(actual):
            is_stored = isinstance(expected, StoredNaN) and not self.ignores_payloads
            if not is_stored or getattr(actual, "bits", None) == expected.bits:
                return True
        elif to_bits(expected, type_) == to_bits(actual, type_):
            return True
        if isinstance(expected, Approximate) and is_close(floats, expected, actual):
            self.tolerances[floats.name] = tolerance(floats)
            return True
        return False


def printed_difference(expected: str, actual: str) -> str:
    """Return a message on the first printed line that differs, or nothing if none does."""
    lines = zip_longest(expected.splitlines(True), actual.splitlines(True), fillvalue="")
    for number, (one, other) in enumerate(lines, 1):
        if one != other:
            return f"printed line {number} is {one!r:.80} in A but {other!r:.80} in B"
    return ""


def _pairs_to_compare(
    expected: Memref | Tensor, actual: Memref | Tensor, element: Type
) -> Iterable[tuple[int, tuple[Any, Any]]]:
    """Return elements by position, among them the first that differ. Packed ones go in bulk."""
    if (
        isinstance(expected, Memref)
        and isinstance(actual, Memref)
        and expected.data
        and actual.data
    ):
        if type(expected.data) is not list or type(actual.data) is not list:
            from polyir.execute.interpreter.packed import Packed, packed_items

            if isinstance(expected.data, Packed) or isinstance(actual.data, Packed):
                one, other = packed_items(expected, element), packed_items(actual, element)
                position = one.first_unlike(other)
                return [] if position is None else [(position, (one[position], other[position]))]
    ours, theirs = _items(expected), _items(actual)
    return [] if all(map(operator.is_, ours, theirs)) else enumerate(zip(ours, theirs, strict=True))


def _items(array: Memref | Tensor) -> list[Any]:
    if isinstance(array, Tensor):
        return array.items
    return array.items() if array.data else [None] * math.prod(array.sizes)


def _shown(value: Any, type_: Type) -> str:
    if value is None or value is POISON or not has_bits(type_):
        return "uninitialised" if value is None else str(value)
    return "NaN" if type(value) is float and math.isnan(value) else write_number(value, type_)
