"""Memrefs, tensors and vectors, as translated code holds them.

Memory is a list of Python numbers, with None where it is uninitialised. That is quicker to index
than a NumPy array, and holds integers of any width.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import repeat
from typing import Any, NoReturn

from polyir.execute.errors import StepLimitError
from polyir.execute.interpreter.scalars import POISON, undefined, unsupported
from polyir.ir.attributes import UNIT, Attribute
from polyir.ir.literals import from_bits, number_of, numbers_of, to_bits
from polyir.ir.types import DYNAMIC, MEMREF, Type

PerAxis = Sequence[int]  # This has a size or a stride for each axis.

MAX_ELEMENTS = 1 << 26
TOUCHES_FREED = "this touches memory that was freed"
WRITES_CONSTANT = "this writes to a constant"


class Tensor:
    """An immutable tensor or vector, with its elements in row-major order."""

    __slots__ = ("items", "sizes")

    def __init__(self, sizes: PerAxis, items: list[Any]) -> None:
        self.sizes = list(sizes)
        self.items = items

    def _position(self, indices: Sequence[int]) -> int:
        require_inside(self, indices)
        return sum(map(int.__mul__, row_major(self.sizes), indices))

    def at(self, indices: Sequence[int]) -> Any:
        """Return the element at `indices`, or the slice there if they are too few."""
        start, rest = self._position(indices), self.sizes[len(indices) :]
        if rest:
            return Tensor(rest, self.items[start : start + math.prod(rest)])
        return uninitialised() if self.items[start] is None else self.items[start]

    def replaced(self, indices: Sequence[int], value: Any) -> Tensor:
        """Return a copy that has another element or slice at `indices`."""
        start, items = self._position(indices), self.items.copy()
        part = value.items if isinstance(value, Tensor) else [value]
        items[start : start + len(part)] = part
        return Tensor(self.sizes, items)


class Memref:
    """A strided view of a list: element `indices` is `data[offset + indices . strides]`.

    The offset that MLIR sees counts from `base`.
    """

    __slots__ = ("base", "data", "offset", "sizes", "strides")

    def __init__(self, data: Any, base: int, offset: int, sizes: PerAxis, strides: PerAxis) -> None:
        self.data, self.base, self.offset = data, base, offset
        self.sizes, self.strides = list(sizes), list(strides)

    def addresses(self) -> Sequence[int]:
        """Return the positions of its elements in `data`, in row-major order."""
        if self.strides == row_major(self.sizes):
            return range(self.offset, self.offset + math.prod(self.sizes))
        found = [self.offset]
        for size, stride in zip(self.sizes, self.strides, strict=True):
            found = [address + stride * index for address in found for index in range(size)]
        return found

    def items(self) -> list[Any]:
        """Return its elements, in row-major order."""
        addresses = self.addresses()
        if isinstance(addresses, range) and type(self.data) is list and self.data:
            return self.data[addresses.start : addresses.stop]
        return [self.data[address] for address in addresses]

    def viewed(self, offset: int, sizes: PerAxis, strides: PerAxis) -> Memref:
        """Return another view of the same memory, which must lie inside that."""
        low, high = reach(sizes, strides)
        if min(sizes, default=1) < 0:
            undefined("a size is negative")
        if all(sizes) and (offset + low < 0 or offset + high >= len(self.data)):
            undefined("the view reaches outside its array")
        return Memref(self.data, self.base, offset, sizes, strides)


def row_major(sizes: PerAxis) -> list[int]:
    """Return the strides of a contiguous array."""
    return [math.prod(sizes[axis + 1 :]) for axis in range(len(sizes))]


def reach(sizes: PerAxis, strides: PerAxis) -> tuple[int, int]:
    """Return the least and the greatest distance of an element from the first."""
    spans = [max(size - 1, 0) * stride for size, stride in zip(sizes, strides, strict=True)]
    return sum([min(span, 0) for span in spans]), sum([max(span, 0) for span in spans])


def outside(array: Memref | Tensor, *indices: int) -> NoReturn:
    """Raise the error for an index that is out of bounds."""
    undefined(f"index {list(indices)} is out of bounds: the sizes are {array.sizes}")


def uninitialised() -> NoReturn:
    """Raise the error for a read of memory that was never written."""
    undefined("this reads memory that is uninitialised")


def require_inside(array: Memref | Tensor, indices: Sequence[int]) -> None:
    """Raise an error unless the indices are in bounds."""
    if not all(0 <= index < size for index, size in zip(indices, array.sizes, strict=False)):
        outside(array, *indices)


def size_of(array: Memref | Tensor, axis: int) -> int:
    """Return the size of one axis."""
    if not 0 <= axis < len(array.sizes):
        undefined(f"there is no axis {axis}")
    return array.sizes[axis]


def sizes_of(type_: Type, dynamic: Sequence[int]) -> list[int]:
    """Return the sizes of a type, given those of its dynamic axes."""
    given = iter(dynamic)
    sizes = [int(next(given)) if size == DYNAMIC else size for size in type_.shape or ()]
    if min(sizes, default=0) < 0:
        undefined("a size is negative")
    require_room(math.prod(sizes))
    return sizes


def require_room(count: int) -> None:
    """Raise StepLimitError if an array of so many elements is too large."""
    if count > MAX_ELEMENTS:
        raise StepLimitError(f"an array is beyond the limit of {MAX_ELEMENTS:,} elements")


def placement(type_: Type, sizes: PerAxis) -> tuple[int, list[int]]:
    """Return a type's offset and strides. A layout that is not strided only relabels elements."""
    results = None if type_.layout is None else type_.layout.results
    if results is None or len(results) != 1 or results[0].depth():
        return 0, row_major(sizes)
    return results[0].constant, [results[0].coefficient(f"d{k}") for k in range(len(sizes))]


def allocate(type_: Type, dynamic: Sequence[int]) -> Memref:
    """Return a new, uninitialised memref."""
    sizes = sizes_of(type_, dynamic)
    offset, strides = placement(type_, sizes)
    return allocate_at(offset, sizes, strides)


def allocate_at(offset: int, sizes: PerAxis, strides: PerAxis) -> Memref:
    """Return a new, uninitialised memref that has this offset and these strides."""
    low, high = reach(sizes, strides)
    base = max(-offset - low, 0)
    count = base + offset + high + 1 if all(sizes) else 0
    require_room(count)
    return Memref([None] * count, base, base + offset, sizes, strides)


def free(memref: Memref) -> None:
    """Free a memref's memory, so that any later access fails."""
    if not isinstance(memref.data, list) or (not memref.data and all(memref.sizes)):
        undefined("this memory cannot be freed, or was freed already")
    memref.data.clear()


def fill(memref: Memref, items: Sequence[Any]) -> None:
    """Write all the elements of a memref, in row-major order."""
    addresses = memref.addresses()
    if type(memref.data) is list and addresses == range(len(memref.data)) == range(len(items)):
        memref.data[:] = items
        return
    for address, item in zip(addresses, items, strict=True):
        memref.data[address] = item


def from_literal(type_: Type, initial: Attribute, is_constant: bool, noun: str) -> Memref:
    """Return a new array that holds a `dense<...>` literal, or one number throughout."""
    made, element = allocate(type_, ()), element_type(type_)
    size, scalar = math.prod(made.sizes), number_of(initial, element)
    values = numbers_of(initial, element, size) if scalar is None else [scalar] * size
    if values is not None:
        fill(made, values)
    elif initial != UNIT:
        unsupported(f"polyir cannot read the {noun}'s initial value")
    if is_constant:
        made.data = tuple(made.data)
    return made


def duplicates(values: list[Any]) -> list[Any]:
    """Return the values with each memref copied. Those that overlap still do."""
    arrays = [each for each in values if isinstance(each, Memref)]
    lists = {id(each.data): list(each.data) for each in arrays}
    made = {id(m): Memref(lists[id(m.data)], m.base, m.offset, m.sizes, m.strides) for m in arrays}
    return [made.get(id(each), each) for each in values]


def copy(source: Memref, target: Memref) -> None:
    """Copy between memrefs of equal sizes, which must not partly overlap."""
    if source.sizes != target.sizes:
        undefined(f"the sizes {source.sizes} and {target.sizes} differ")
    reads, writes = source.addresses(), target.addresses()
    if source.data is target.data and list(reads) != list(writes) and set(reads) & set(writes):
        undefined("the source and the target overlap")
    fill(target, source.items())


def element_type(type_: Type) -> Type:
    """Return the element type of a memref, a tensor or a vector, and any other type itself."""
    return type_.element if type_.element and type_.kind == MEMREF else type_.scalar()


def fits(sizes: PerAxis, type_: Type) -> bool:
    """Return whether an array of these sizes can have this type."""
    shape = sizes if type_.shape is None else type_.shape
    pairs = zip(shape, sizes, strict=False)
    return len(shape) == len(sizes) and all(wanted in (DYNAMIC, size) for wanted, size in pairs)


def cast(array: Any, type_: Type) -> Any:
    """Return the array itself, which must fit the type."""
    if not fits(array.sizes, type_):
        undefined(f"an array of sizes {array.sizes} is no {type_}")
    return array


def subview(source: Memref, parts: list[list[int]], kept: list[int]) -> Memref:
    """Return the view at `parts` (offsets, sizes and steps) that has only the `kept` axes."""
    offsets, sizes, steps = parts
    if all(sizes):
        require_inside(source, offsets)
        require_inside(source, [o + (n - 1) * s for o, n, s in zip(*parts, strict=True)])
    offset = source.offset + sum(map(int.__mul__, source.strides, offsets))
    strides = [source.strides[k] * steps[k] for k in kept]
    return source.viewed(offset, [sizes[k] for k in kept], strides)


def reinterpreted(source: Memref, parts: list[list[int]]) -> Memref:
    """Return the view at `parts` (an offset, sizes and strides) from the source's base."""
    return source.viewed(source.base + parts[0][0], parts[1], parts[2])


def permuted(source: Memref, axes: list[int]) -> Memref:
    """Return the view whose axes are these axes of the source."""
    sizes, strides = [source.sizes[k] for k in axes], [source.strides[k] for k in axes]
    return source.viewed(source.offset, sizes, strides)


def reshaped(source: Memref, sizes: list[int]) -> Memref:
    """Return the same elements in other sizes. A DYNAMIC size takes what is left."""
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
    """Return the view that has one axis for each group of axes."""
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
        bits = int.from_bytes([int(part) & 255 for part in parts], "little")
        return from_bits(bits, self._element)

    def __setitem__(self, index: int, value: Any) -> None:
        for k in range(self._size):
            byte = None if value is None else to_bits(value, self._element) >> 8 * k & 255
            self._data[self._start + index * self._size + k] = byte and (byte ^ 128) - 128


def byte_view(source: Memref, type_: Type, operands: list[int]) -> Memref:
    """Return a memref of bytes, seen as `type_`. The operands are a byte offset and sizes."""
    if type_.element is None or type_.element.width not in (8, 16, 32, 64):
        unsupported(f"bytes cannot be seen as {type_}")
    if operands[0] < 0:
        undefined("the view reaches outside its array")
    sizes = sizes_of(type_, operands[1:])
    words = _Words(source.data, source.offset + operands[0], type_.element)
    return Memref(words, 0, 0, (), ()).viewed(0, sizes, row_major(sizes))


def window(memref: Memref, indices: list[int], lanes: list[int]) -> Memref:
    """Return the view of the elements that a vector access touches."""
    rank = len(indices)
    sizes = [1] * (rank - len(lanes)) + lanes
    if rank < len(lanes):
        unsupported("the vector has more axes than the memref")
    return subview(memref, [indices, sizes, [1] * rank], list(range(rank - len(lanes), rank)))


def initialised(items: list[Any]) -> list[Any]:
    """Return elements that were read from memory, which must all have been written."""
    return uninitialised() if any(item is None for item in items) else items


def as_loaded(items: list[Any]) -> list[Any]:
    """Return elements as a load gives them, with poison for those that were never written."""
    return [POISON if item is None else item for item in items]


def rows(memref: Memref) -> list[list[Any]]:
    """Return the elements, which must all have been written, in a list for each innermost row."""
    items, length = initialised(memref.items()), math.prod(memref.sizes[-1:])
    return [items[k * length : (k + 1) * length] for k in range(math.prod(memref.sizes[:-1]))]


def read_vector(memref: Memref) -> Tensor:
    """Return the elements of a view as a vector."""
    return Tensor(memref.sizes, as_loaded(memref.items()))


def mapped(function: Callable[..., Any], *operands: Any) -> Tensor:
    """Apply `function` to each element. A scalar operand serves every element."""
    shapes = [operand.sizes for operand in operands if isinstance(operand, Tensor)]
    if any(shape != shapes[0] for shape in shapes):
        undefined("the operands' sizes differ")
    columns = [each.items if isinstance(each, Tensor) else repeat(each) for each in operands]
    return Tensor(shapes[0], list(map(function, *columns)))


def broadcast(value: Any, type_: Type) -> Tensor:
    """Return a scalar or a vector, repeated to fill `type_`."""
    sizes = sizes_of(type_, ())
    if not isinstance(value, Tensor):
        return Tensor(sizes, [value] * math.prod(sizes))
    strides = [0] * (len(sizes) - len(value.sizes))
    strides += [s if n > 1 else 0 for s, n in zip(row_major(value.sizes), value.sizes, strict=True)]
    return Tensor(sizes, Memref(value.items, 0, 0, sizes, strides).items())


def shuffled(first: Tensor, second: Tensor, mask: list[int], poison: object) -> Tensor:
    """Return the lanes of two vectors that `mask` picks. A negative one picks poison."""
    items = first.items + second.items
    return Tensor([len(mask)], [poison if lane < 0 else items[lane] for lane in mask])


def blank(type_: Type, dynamic: Sequence[int]) -> Tensor:
    """Return a tensor whose elements are uninitialised."""
    sizes = sizes_of(type_, dynamic)
    return Tensor(sizes, [None] * math.prod(sizes))
