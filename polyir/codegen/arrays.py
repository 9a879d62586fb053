"""Arrays and streams as C++ holds them. A view is no variable: it only rewrites subscripts."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import TypeVar

from polyir.affine.expr import PRODUCT, ZERO, Expr, combine, constant
from polyir.codegen.indices import Indices
from polyir.codegen.numbers import CannotEmitError, Number, Scalar, cast, number_of_type
from polyir.dialects.directives.partitions import is_partition_layout
from polyir.ir.types import DYNAMIC, VECTOR, Type, stream_in

ONE = constant(1)
_Part = TypeVar("_Part", Expr, int)


@dataclass(frozen=True)
class CStream:
    """A variable of type `hls::stream`, or an array of them. All of their C++ is spelled here."""

    name: str
    element: Number
    dims: tuple[int, ...] = ()
    is_c: bool = False

    def declaration(self, is_parameter: bool = False) -> str:
        """Return the declaration, without its semicolon."""
        if self.is_c:
            return (
                f"polyir_stream {self.name}{brackets(self.dims)}{'' if is_parameter else ' = {0}'}"
            )
        mark = "&" if is_parameter and not self.dims else ""
        return f"hls::stream<{self.element}> {mark}{self.name}{brackets(self.dims)}"

    def at(self, subscripts: Sequence[Expr], indices: Indices) -> CStream:
        """Return one stream of the array."""
        parts = [f"[{indices.code(each)}]" for each in subscripts]
        return CStream(self.name + "".join(parts), self.element, (), self.is_c)

    def read(self) -> str:
        """Return the expression that takes a number out."""
        if self.is_c:
            return f"polyir_read({self.name}, {self.element})"
        return f"{self.name}.read()"

    def write(self, value: Scalar) -> str:
        """Return the expression that puts a number in."""
        code = cast(value, self.element).code
        if self.is_c:
            return f"polyir_write({self.name}, {self.element}, {code})"
        return f"{self.name}.write({code})"

    def is_empty(self) -> str:
        """Return the C++ expression that tells whether nothing is left to read."""
        return f"{self.name}.empty()"


@dataclass(frozen=True)
class CArray:
    """A C++ array or pointer, or a view of one.

    `dims` are those that the variable is declared with; a pointer has none. `depth` is that of its
    block. An element lies at `offset + indices . strides`. Where the view keeps the variable's
    axes apart, `axes` gives the variable's subscripts directly. A pointer that is assigned has
    `pointees`, which its views share.
    """

    name: str
    element: Number
    dims: tuple[int, ...]
    sizes: Sequence[Expr]
    offset: Expr
    strides: Sequence[Expr]
    axes: Callable[[Sequence[Expr]], Sequence[Expr]] | None = None
    depth: int = 0
    pointees: list[CArray] | None = field(default=None, compare=False, repr=False)
    is_qualified: bool = False  # It is const or volatile, which a callee's parameter is not.
    pattern: str = ""  # It is a member of an array of structs, such as `a[{}].x`.

    def storage_depth(self) -> int:
        """Return the depth of the innermost block that declares an array which this may be."""
        deepest, pending, seen = 0, [self], set[int]()
        while pending:
            array = pending.pop()
            if array.pointees is None:
                deepest = max(deepest, array.depth)
            elif id(array.pointees) not in seen:
                seen.add(id(array.pointees))
                pending += array.pointees
        return deepest

    def address(self, subscripts: Sequence[Expr]) -> Expr:
        """Return how many elements from the variable's start an element lies."""
        terms = [times(*pair) for pair in zip(subscripts, self.strides, strict=False)]
        return reduce(Expr.plus, terms, self.offset)

    def at(self, subscripts: Sequence[Expr], indices: Indices) -> str:
        """Return the C++ for an element."""
        if self.axes is not None:
            parts = [indices.code(each) for each in self.axes(subscripts)]
        elif len(self.dims) < 2:
            parts = [indices.code(self.address(subscripts))]
        else:
            parts = self._split(indices.grouped(self.address(subscripts)))
        return self.pattern.format(*parts) or self.name + "".join([f"[{part}]" for part in parts])

    def _split(self, address: str) -> list[str]:
        """Return a subscript for each axis. `/` and `%` will do, as no address is negative."""
        parts: list[str] = []
        for axis, size in enumerate(self.dims):
            stride = math.prod(self.dims[axis + 1 :])
            quotient = f"{address} / {stride}" if stride > 1 else address
            parts.append(f"{quotient} % {size}" if axis else quotient)
        return parts

    def pointer(self, dims: tuple[int, ...], shift: Expr, indices: Indices) -> str:
        """Return the argument for a parameter with these `dims`, moved by `shift` elements."""
        if self.pattern:
            raise CannotEmitError(f"the members of the structs in {self.name} are not adjacent")
        if shift == ZERO and self.dims[1:] == dims[1:] and not self.is_qualified:
            return self.name
        is_cast = len(self.dims) > 1 or self.is_qualified
        flat = f"({self.element} *){self.name}" if is_cast else self.name
        if shift != ZERO:
            flat = f"(&({flat})[0] + {indices.grouped(shift)})"
        return f"({self.element} (*){brackets(dims[1:])}){flat}" if len(dims) > 1 else flat


Held = Scalar | CArray | CStream  # This stands for a value of the IR in C++.


def times(left: Expr, right: Expr) -> Expr:
    """Return the product of two expressions."""
    return combine(PRODUCT, left, right)


def product(sizes: Sequence[Expr]) -> Expr:
    """Return the product of any number of expressions."""
    return reduce(times, sizes, ONE)


def row_major(sizes: Sequence[Expr]) -> list[Expr]:
    """Return the strides of a contiguous array of these sizes."""
    return [product(sizes[axis + 1 :]) for axis in range(len(sizes))]


def brackets(dims: Sequence[int]) -> str:
    """Return a declarator's suffix, such as `[4][8]`."""
    return "".join([f"[{size}]" for size in dims])


def shape_of(type_: Type) -> tuple[int, ...]:
    """Return the shape of a type that must be ranked."""
    if type_.shape is None:
        raise CannotEmitError(f"{type_} has no rank")
    if type_.kind == VECTOR and DYNAMIC in type_.shape:
        raise CannotEmitError(f"{type_} is scalable")
    return type_.shape


def dynamic_sizes(sizes: Sequence[Expr], type_: Type) -> list[Expr]:
    """Return those of `sizes` that `type_` leaves open."""
    return [size for size, n in zip(sizes, type_.shape or (), strict=False) if n == DYNAMIC]


def laid_out(name: str, element: Number, type_: Type, unknown: Callable[[str], Expr]) -> CArray:
    """Return an array of a type. `unknown` supplies each dynamic size, offset and stride.

    A layout that is not strided, such as a partition, only relabels the elements.
    """
    shape, layout = shape_of(type_), type_.layout
    sizes = [unknown(f"size{k}") if n == DYNAMIC else constant(n) for k, n in enumerate(shape)]
    if has_open_layout(type_):
        offset = unknown("offset")
        strides = [unknown(f"stride{axis}") for axis in range(len(shape))]
        return CArray(name, element, (), sizes, offset, strides)
    results = None if layout is None else layout.results
    if results is not None and len(results) == 1 and not results[0].depth():
        strides = [constant(results[0].coefficient(f"d{k}")) for k in range(len(shape))]
        if results[0].constant or strides != row_major(sizes):
            return CArray(name, element, (), sizes, constant(results[0].constant), strides)
    if DYNAMIC in shape:
        return CArray(name, element, (), sizes, ZERO, row_major(sizes))
    dims = tuple([max(size, 1) for size in shape]) or (1,)
    return CArray(name, element, dims, sizes, ZERO, row_major(sizes), list if shape else None)


def has_open_layout(type_: Type) -> bool:
    """Return whether the type's offset and strides are known only at run time."""
    layout = type_.layout
    return layout is not None and layout.results is None and not is_partition_layout(layout)


def pointer_declarator(array: CArray) -> str:
    """Return the declarator of a pointer that takes the same subscripts as the array."""
    return f"(*{array.name}){brackets(array.dims[1:])}" if array.dims[1:] else "*" + array.name


def named_parts(
    offset: _Part, sizes: Sequence[_Part], strides: Sequence[_Part]
) -> dict[str, _Part]:
    """Return an array's offset, sizes and strides, by the names that `laid_out` asks for."""
    known = {"offset": offset} | {f"size{axis}": size for axis, size in enumerate(sizes)}
    return known | {f"stride{axis}": stride for axis, stride in enumerate(strides)}


def passed(array: CArray, type_: Type, indices: Indices) -> list[str]:
    """Return the arguments that pass `array` as a `type_`: a pointer, then the dynamic parts."""
    known, extras = named_parts(array.offset, array.sizes, array.strides), list[str]()

    def supply(part: str) -> Expr:
        extras.append(indices.code(known[part]))
        return known[part]

    wanted = laid_out("", array.element, type_, supply)
    return [array.pointer(wanted.dims, array.offset.minus(wanted.offset), indices), *extras]


def stream_of(
    name: str, type_: Type, is_c: bool = False, number: Number | None = None
) -> CStream | None:
    """Return the variable for a stream or an array of streams, or None for any other type."""
    found = stream_in(type_)
    if found is None or found.item is None:
        return None
    element = found.item if found.item.shape is None else found.item.element
    assert element is not None
    number, dims = number or number_of_type(element), tuple([max(n, 1) for n in type_.shape or ()])
    return CStream(name, number.plain if is_c else number, dims, is_c)
