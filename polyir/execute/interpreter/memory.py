"""What the interpreted code holds memrefs, tensors and vectors in.

Memory is a list of Python numbers, with None where it is uninitialised. That is quicker to index
than a NumPy array, and holds integers of any width.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from polyir.execute.errors import StepLimitError
from polyir.execute.interpreter.scalars import undefined, unsupported
from polyir.ir.literals import from_bits, to_bits
from polyir.ir.types import DYNAMIC, Type

_MAX_ELEMENTS = 1 << 26


class Tensor:
    """A tensor or a vector. Never changed once made."""

    __slots__ = ("items", "sizes")

    def __init__(self, sizes: Sequence[int], items: list[Any]) -> None:
        self.sizes = list(sizes)
        self.items = items

    def _position(self, indices: Sequence[int]) -> int:
        require_inside(self, indices)
        return sum(map(int.__mul__, row_major(self.sizes), indices))

    def at(self, indices: Sequence[int]) -> Any:
        start, rest = self._position(indices), self.sizes[len(indices) :]
        found = (
            Tensor(rest, self.items[start : start + math.prod(rest)]) if rest else self.items[start]
        )
        return uninitialised() if found is None else found

    def replaced(self, indices: Sequence[int], value: Any) -> Tensor:
        start, items = self._position(indices), self.items.copy()
        part = value.items if isinstance(value, Tensor) else [value]
        items[start : start + len(part)] = part
        return Tensor(self.sizes, items)


class Memref:
    """Element `indices` is `data[offset + indices . strides]`. Its offset counts from `base`."""

    __slots__ = ("base", "data", "offset", "sizes", "strides")

    def __init__(
        self, data: Any, base: int, offset: int, sizes: Sequence[int], strides: Sequence[int]
    ):
        self.data, self.base, self.offset = data, base, offset
        self.sizes, self.strides = list(sizes), list(strides)

    def addresses(self) -> Sequence[int]:
        """In row-major order."""
        if self.strides == row_major(self.sizes):
            return range(self.offset, self.offset + math.prod(self.sizes))
        found = [self.offset]
        for size, stride in zip(self.sizes, self.strides, strict=True):
            found = [address + stride * index for address in found for index in range(size)]
        return found

    def items(self) -> list[Any]:
        addresses = self.addresses()
        if isinstance(addresses, range) and type(self.data) is list and self.data:
            return self.data[addresses.start : addresses.stop]
        return [self.data[address] for address in addresses]

    def viewed(self, offset: int, sizes: Sequence[int], strides: Sequence[int]) -> Memref:
        low, high = reach(sizes, strides)
        if min(sizes, default=1) < 0:
            undefined("a size is negative")
        if all(sizes) and (offset + low < 0 or offset + high >= len(self.data)):
            undefined("the view reaches outside its array")
        return Memref(self.data, self.base, offset, sizes, strides)


def row_major(sizes: Sequence[int]) -> list[int]:
    return [math.prod(sizes[axis + 1 :]) for axis in range(len(sizes))]


def reach(sizes: Sequence[int], strides: Sequence[int]) -> tuple[int, int]:
    """The least and the greatest distance of an element from the first."""
    spans = [max(size - 1, 0) * stride for size, stride in zip(sizes, strides, strict=True)]
    return sum([min(span, 0) for span in spans]), sum([max(span, 0) for span in spans])


def outside(array: Memref | Tensor, *indices: int) -> NoReturn:
    undefined(f"index {list(indices)} is out of bounds: the sizes are {array.sizes}")


def uninitialised() -> NoReturn:
    undefined("this reads memory that is uninitialised")


def require_inside(array: Memref | Tensor, indices: Sequence[int]) -> None:
    if not all(0 <= index < size for index, size in zip(indices, array.sizes, strict=False)):
        outside(array, *indices)


def size_of(array: Memref | Tensor, axis: int) -> int:
    return (
        array.sizes[axis] if 0 <= axis < len(array.sizes) else undefined(f"there is no axis {axis}")
    )


def sizes_of(type_: Type, dynamic: Sequence[int]) -> list[int]:
    given = iter(dynamic)
    sizes = [int(next(given)) if size == DYNAMIC else size for size in type_.shape or ()]
    if min(sizes, default=0) < 0:
        undefined("a size is negative")
    _require_room(math.prod(sizes))
    return sizes


def _require_room(count: int) -> None:
    if count > _MAX_ELEMENTS:
        raise StepLimitError(f"an array is beyond the limit of {_MAX_ELEMENTS:,} elements")


def placement(type_: Type, sizes: Sequence[int]) -> tuple[int, list[int]]:
    """The offset and the strides. Any layout but a strided one only relabels the elements."""
    results = None if type_.layout is None else type_.layout.results
    if results is None or len(results) != 1 or results[0].depth():
        return 0, row_major(sizes)
    return results[0].constant, [results[0].coefficient(f"d{k}") for k in range(len(sizes))]


def allocate(type_: Type, dynamic: Sequence[int]) -> Memref:
    sizes = sizes_of(type_, dynamic)
    offset, strides = placement(type_, sizes)
    low, high = reach(sizes, strides)
    base = max(-offset - low, 0)
    count = base + offset + high + 1 if all(sizes) else 0
    _require_room(count)
    return Memref([None] * count, base, base + offset, sizes, strides)


def free(memref: Memref) -> None:
    if not isinstance(memref.data, list) or (not memref.data and all(memref.sizes)):
        undefined("this memory cannot be freed, or was freed already")
    memref.data.clear()


def fill(memref: Memref, items: Sequence[Any]) -> None:
    for address, item in zip(memref.addresses(), items, strict=True):
        memref.data[address] = item


def copy(source: Memref, target: Memref) -> None:
    if source.sizes != target.sizes:
        undefined(f"the sizes {source.sizes} and {target.sizes} differ")
    reads, writes = source.addresses(), target.addresses()
    if source.data is target.data and list(reads) != list(writes) and set(reads) & set(writes):
        undefined("the source and the target overlap")
    fill(target, source.items())


def cast(array: Any, type_: Type) -> Any:
    shape = array.sizes if type_.shape is None else type_.shape
    fits = all(want in (DYNAMIC, size) for want, size in zip(shape, array.sizes, strict=False))
    if not fits or len(shape) != len(array.sizes):
        undefined(f"an array of sizes {array.sizes} is no {type_}")
    return array


def subview(source: Memref, parts: list[list[int]], kept: list[int]) -> Memref:
    offsets, sizes, steps = parts
    if all(sizes):
        require_inside(source, offsets)
        require_inside(source, [o + (n - 1) * s for o, n, s in zip(*parts, strict=True)])
    offset = source.offset + sum(map(int.__mul__, source.strides, offsets))
    return source.viewed(
        offset, [sizes[k] for k in kept], [source.strides[k] * steps[k] for k in kept]
    )


def reinterpreted(source: Memref, parts: list[list[int]]) -> Memref:
    return source.viewed(source.base + parts[0][0], parts[1], parts[2])


def permuted(source: Memref, axes: list[int]) -> Memref:
    return source.viewed(
        source.offset, [source.sizes[k] for k in axes], [source.strides[k] for k in axes]
    )


def reshaped(source: Memref, sizes: list[int]) -> Memref:
    """The same elements in the same order. One size may be DYNAMIC, and takes what is left."""
    addresses, known = source.addresses(), math.prod([size for size in sizes if size != DYNAMIC])
    sizes = [len(addresses) // max(known, 1) if size == DYNAMIC else size for size in sizes]
    if math.prod(sizes) != len(addresses):
        undefined(f"the sizes {source.sizes} cannot become {sizes}")
    strides = [addresses[k] - addresses[0] if k < len(addresses) else 1 for k in row_major(sizes)]
    if isinstance(addresses, range):
        return source.viewed(source.offset, sizes, row_major(sizes))
    view = Memref(source.data, source.base, source.offset, sizes, strides)
    return view if list(view.addresses()) == addresses else undefined("the axes are not contiguous")


def collapsed(source: Memref, groups: list[list[int]]) -> Memref:
    return reshaped(source, [math.prod([source.sizes[axis] for axis in group]) for group in groups])


class _Words:
    """A list of bytes, seen as little-endian numbers."""

    def __init__(self, data: Any, start: int, element: Type) -> None:
        self._data, self._start, self._element = data, start, element
        self._size = element.width // 8

    def __len__(self) -> int:
        return max(len(self._data) - self._start, 0) // self._size

    def __getitem__(self, index: int) -> Any:
        parts = [self._data[self._start + index * self._size + k] for k in range(self._size)]
        if any(part is None for part in parts):
            return None
        return from_bits(
            int.from_bytes(bytes([int(p) & 255 for p in parts]), "little"), self._element
        )

    def __setitem__(self, index: int, value: Any) -> None:
        for k in range(self._size):
            byte = None if value is None else to_bits(value, self._element) >> 8 * k & 255
            self._data[self._start + index * self._size + k] = byte and (byte ^ 128) - 128


def byte_view(source: Memref, type_: Type, operands: list[int]) -> Memref:
    if type_.element is None or type_.element.width not in (8, 16, 32, 64):
        unsupported(f"bytes cannot be seen as {type_}")
    if operands[0] < 0:
        undefined("the view reaches outside its array")
    sizes = sizes_of(type_, operands[1:])
    words = _Words(source.data, source.offset + operands[0], type_.element)
    return Memref(words, 0, 0, (), ()).viewed(0, sizes, row_major(sizes))


def window(memref: Memref, indices: list[int], lanes: list[int]) -> Memref:
    """The elements that a vector access touches."""
    rank = len(indices)
    sizes = [1] * (rank - len(lanes)) + lanes
    if rank < len(lanes):
        unsupported("the vector has more axes than the memref")
    return subview(memref, [indices, sizes, [1] * rank], list(range(rank - len(lanes), rank)))


def read_vector(memref: Memref) -> Tensor:
    items = memref.items()
    return uninitialised() if any(item is None for item in items) else Tensor(memref.sizes, items)


def mapped(function: Callable[..., Any], *operands: Any) -> Tensor:
    """Apply it to each element. A scalar operand serves every element."""
    shapes = [operand.sizes for operand in operands if isinstance(operand, Tensor)]
    if any(shape != shapes[0] for shape in shapes):
        undefined("the operands' sizes differ")
    columns = [
        each.items if isinstance(each, Tensor) else itertools.repeat(each) for each in operands
    ]
    return Tensor(shapes[0], list(map(function, *columns)))


def broadcast(value: Any, type_: Type) -> Tensor:
    sizes = sizes_of(type_, ())
    if not isinstance(value, Tensor):
        return Tensor(sizes, [value] * math.prod(sizes))
    strides = [0] * (len(sizes) - len(value.sizes))
    strides += [s * (n > 1) for s, n in zip(row_major(value.sizes), value.sizes, strict=True)]
    return Tensor(sizes, Memref(value.items, 0, 0, sizes, strides).items())


def shuffled(first: Tensor, second: Tensor, mask: list[int], poison: object) -> Tensor:
    items = first.items + second.items
    return Tensor([len(mask)], [poison if lane < 0 else items[lane] for lane in mask])


def blank(type_: Type, dynamic: Sequence[int]) -> Tensor:
    sizes = sizes_of(type_, dynamic)
    return Tensor(sizes, [None] * math.prod(sizes))
