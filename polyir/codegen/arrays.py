"""Arrays and streams as C++ holds them. A view is no variable: it only rewrites subscripts."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce

from polyir.affine.expr import PRODUCT, ZERO, Expr, combine, constant
from polyir.codegen.indices import Indices
from polyir.codegen.numbers import Number, UnsupportedError, number_of_type
from polyir.dialects.directives.partitions import is_partition_layout
from polyir.ir.types import DYNAMIC, FLOAT, INDEX, INTEGER, MEMREF, OPAQUE, Type, shaped

ONE = constant(1)

_WRAPPED = re.compile(r"!hls\.axi<\s*(?:memref<((?:(?:\d+|\?)x)*))?(\w+)")
_STREAM = re.compile(r"(?:!hls\.stream|!allo\.stream|(?=<))<\s*(\w+)\s*,\s*(\d+)")


@dataclass(frozen=True)
class Stream:
    name: str
    element: Number


@dataclass(frozen=True)
class Array:
    """`dims` are the variable's in C++; a pointer has none. `depth` is that of its block.

    An element lies at `offset + indices . strides`. Where the view keeps the variable's axes
    apart, `axes` gives the variable's subscripts directly.
    """

    name: str
    element: Number
    dims: tuple[int, ...]
    sizes: Sequence[Expr]
    offset: Expr
    strides: Sequence[Expr]
    axes: Callable[[Sequence[Expr]], Sequence[Expr]] | None = None
    depth: int = 0

    def address(self, subscripts: Sequence[Expr]) -> Expr:
        terms = [times(*pair) for pair in zip(subscripts, self.strides, strict=False)]
        return reduce(Expr.plus, terms, self.offset)

    def at(self, subscripts: Sequence[Expr], indices: Indices) -> str:
        if self.axes is not None:
            parts = [indices.code(each) for each in self.axes(subscripts)]
        elif len(self.dims) < 2:
            parts = [indices.code(self.address(subscripts))]
        else:
            parts = self._split(indices.grouped(self.address(subscripts)))
        return self.name + "".join([f"[{part}]" for part in parts])

    def _split(self, address: str) -> list[str]:
        """An address within the array is not negative."""
        parts: list[str] = []
        for axis, size in enumerate(self.dims):
            stride = math.prod(self.dims[axis + 1 :])
            parts.append(address + f" / {stride}" * (stride > 1) + f" % {size}" * (axis > 0))
        return parts

    def pointer(self, dims: tuple[int, ...], shift: Expr, indices: Indices) -> str:
        """What to pass for a parameter with these `dims`."""
        if shift == ZERO and self.dims[1:] == dims[1:]:
            return self.name
        flat = f"({self.element} *){self.name}" if len(self.dims) > 1 else self.name
        if shift != ZERO:
            flat = f"(&({flat})[0] + {indices.grouped(shift)})"
        return f"({self.element} (*){brackets(dims[1:])}){flat}" if len(dims) > 1 else flat


def times(left: Expr, right: Expr) -> Expr:
    return combine(PRODUCT, left, right)


def product(sizes: Sequence[Expr]) -> Expr:
    return reduce(times, sizes, constant(1))


def row_major(sizes: Sequence[Expr]) -> list[Expr]:
    return [product(sizes[axis + 1 :]) for axis in range(len(sizes))]


def brackets(dims: Sequence[int]) -> str:
    return "".join([f"[{size}]" for size in dims])


def shape_of(type_: Type) -> tuple[int, ...]:
    if type_.shape is None:
        raise UnsupportedError(f"{type_} has no rank")
    return type_.shape


def laid_out(name: str, element: Number, type_: Type, unknown: Callable[[str], Expr]) -> Array:
    """An array of this type. `unknown` supplies each size, offset and stride that it leaves open.

    A layout that is not strided, such as a partition, only relabels the elements.
    """
    shape, layout = shape_of(type_), type_.layout
    sizes = [unknown(f"size{k}") if n == DYNAMIC else constant(n) for k, n in enumerate(shape)]
    if has_open_layout(type_):
        offset = unknown("offset")
        strides = [unknown(f"stride{axis}") for axis in range(len(shape))]
        return Array(name, element, (), sizes, offset, strides)
    results = None if layout is None else layout.results
    if results is not None and len(results) == 1 and not results[0].depth():
        strides = [constant(results[0].coefficient(f"d{k}")) for k in range(len(shape))]
        if results[0].constant or strides != row_major(sizes):
            return Array(name, element, (), sizes, constant(results[0].constant), strides)
    if DYNAMIC in shape:
        return Array(name, element, (), sizes, ZERO, row_major(sizes))
    dims = tuple([max(size, 1) for size in shape]) or (1,)
    return Array(name, element, dims, sizes, ZERO, row_major(sizes), list if shape else None)


def has_open_layout(type_: Type) -> bool:
    layout = type_.layout
    return layout is not None and layout.results is None and not is_partition_layout(layout)


def passed(array: Array, type_: Type, indices: Indices) -> list[str]:
    """The pointer, and what `laid_out` asks for, with which it is seen as a `type_`."""
    known = {"offset": array.offset}
    known |= {f"size{axis}": size for axis, size in enumerate(array.sizes)}
    known |= {f"stride{axis}": stride for axis, stride in enumerate(array.strides)}
    extras: list[str] = []

    def supply(part: str) -> Expr:
        extras.append(indices.code(known[part]))
        return known[part]

    wanted = laid_out("", array.element, type_, supply)
    return [array.pointer(wanted.dims, array.offset.minus(wanted.offset), indices), *extras]


def _named_type(text: str) -> Type:
    found = re.fullmatch(r"([su]?i|f)(\d+)", text)
    if found is None:
        return INDEX if text == "index" else Type(OPAQUE, text)
    return Type(FLOAT if found[1] == "f" else INTEGER, text, int(found[2]))


def unwrapped(type_: Type) -> Type:
    """What an AXI port carries; any other type as it is."""
    found = _WRAPPED.match(type_.key)
    if found is None or found[1] is None:
        return type_ if found is None else _named_type(found[2])
    shape = tuple([DYNAMIC if size == "?" else int(size) for size in found[1].split("x")[:-1]])
    return shaped(MEMREF, shape, _named_type(found[2]))


def stream_of(type_: Type) -> tuple[Number, int] | None:
    """Its element and its depth."""
    found = _STREAM.match(type_.key)
    return None if found is None else (number_of_type(_named_type(found[1])), int(found[2]))
