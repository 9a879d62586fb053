"""Types. They compare by value, whatever their spellings and aliases."""

from __future__ import annotations

import re
from typing import Final

from polyir.affine.expr import Expr

# Kinds are plain bits, so that an op can accept several.
INDEX_KIND: Final = 1
INTEGER: Final = 2
FLOAT: Final = 4
MEMREF: Final = 8
TENSOR: Final = 16
VECTOR: Final = 32
FUNCTION: Final = 64
COMPLEX: Final = 128
OPAQUE: Final = 256  # This is a dialect's type, or any other that is only carried.
FIXED: Final = 512  # `ir/encoded.py` describes this kind and the next.
STRUCT: Final = 1024

DYNAMIC: Final = -1

_LLVM_FLOATS: Final = {"half": 16, "float": 32, "double": 64}
_LLVM_INTEGER: Final = re.compile(r"i[1-9][0-9]{0,5}")
_WRAPPED: Final = re.compile(r"!hls\.axi<\s*(?:memref<((?:(?:\d+|\?)x)*))?(\w+)")


class Layout:
    """Where a memref keeps element `(d0, d1, ...)`. `results` is None unless that is static.

    A strided layout has `listed` its strides and then its offset, with RUNTIME for each `?`.
    """

    __slots__ = ("listed", "results", "text")

    def __init__(
        self, text: str, results: tuple[Expr, ...] | None, listed: tuple[int, ...] | None = None
    ) -> None:
        self.text = text
        self.results = results
        self.listed = listed


class Type:
    """An MLIR type. `text` is its spelling in the file, and `key` its canonical form."""

    __slots__ = (
        "depth", "element", "inputs", "item", "key", "kind", "layout", "outputs", "shape", "text",
        "width",
    )  # fmt: skip

    def __init__(self, kind: int, text: str, width: int = 0) -> None:
        self.kind = kind
        self.text = text
        self.key = text
        self.width = width
        self.shape: tuple[int, ...] | None = None  # Scalars and unranked types have none.
        self.element: Type | None = None
        self.layout: Layout | None = None  # None is the identity layout.
        self.inputs: tuple[Type, ...] = ()
        self.outputs: tuple[Type, ...] = ()
        self.item: Type | None = None  # A stream, of any dialect, has room for `depth` of these.
        self.depth = 0

    def __repr__(self) -> str:
        return self.text

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Type) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def spelled(self, text: str) -> Type:
        """Return the same type under an alias."""
        copy = Type(self.kind, text, self.width)
        copy.key, copy.shape = self.key, self.shape
        copy.element, copy.layout = self.element, self.layout
        copy.inputs, copy.outputs = self.inputs, self.outputs
        copy.item, copy.depth = self.item, self.depth
        return copy

    def scalar(self) -> Type:
        """Return the type that an elementwise op on this type computes with."""
        return self.element if self.element is not None and self.kind & (TENSOR | VECTOR) else self


INDEX: Final = Type(INDEX_KIND, "index", 64)
I1: Final = Type(INTEGER, "i1", 1)
I32: Final = Type(INTEGER, "i32", 32)
I64: Final = Type(INTEGER, "i64", 64)
F64: Final = Type(FLOAT, "f64", 64)
UNKNOWN: Final = Type(OPAQUE, "")  # An opaque op's custom syntax does not tell its result types.


def shaped(kind: int, shape: tuple[int, ...] | None, element: Type) -> Type:
    """Return a memref, tensor or vector type. A shape of None is unranked."""
    name = "memref" if kind == MEMREF else "tensor" if kind == TENSOR else "vector"
    sizes = "*x" if shape is None else "".join(["?x" if n < 0 else f"{n}x" for n in shape])
    made = Type(kind, f"{name}<{sizes}{element.text}>")
    made.key = f"{name}<{sizes}{element.key}>"
    made.shape, made.element = shape, element
    return made


def builtin_type(type_: Type) -> Type:
    """Return `f32` for `!llvm.float`, as old files spell LLVM's numbers; any other type itself."""
    if type_.kind != OPAQUE or not type_.key.startswith("!llvm."):
        return type_
    name = type_.key.removeprefix("!llvm.")
    if name in _LLVM_FLOATS:
        return Type(FLOAT, f"f{_LLVM_FLOATS[name]}", _LLVM_FLOATS[name])
    return Type(INTEGER, name, int(name[1:])) if _LLVM_INTEGER.fullmatch(name) else type_


def _named_type(text: str) -> Type:
    found = re.fullmatch(r"([su]?i|b?f)(\d+)", text)
    if found is None:
        return INDEX if text == "index" else Type(OPAQUE, text)
    return Type(FLOAT if "f" in found[1] else INTEGER, text, int(found[2]))


def unwrapped(type_: Type) -> Type:
    """Return the type that an AXI port carries, or any other type as it is."""
    found = _WRAPPED.match(type_.key)
    if found is None or found[1] is None:
        return type_ if found is None else _named_type(found[2])
    shape = tuple([DYNAMIC if size == "?" else int(size) for size in found[1].split("x")[:-1]])
    return shaped(MEMREF, shape, _named_type(found[2]))


def stream_type(name: str, item: Type, depth: int) -> Type:
    """Return a dialect's type for a stream, such as `!dataflow.stream<f32, 2>`."""
    made = Type(OPAQUE, f"{name}<{item.key}, {depth}>")
    made.item, made.depth = item, depth
    return made


def stream_in(type_: Type) -> Type | None:
    """Return a stream type itself, that of a static array of streams, or else None."""
    is_array = type_.kind == TENSOR and type_.shape is not None and DYNAMIC not in type_.shape
    found = type_.element if is_array else type_
    return found if found is not None and found.item is not None else None


def is_queue(type_: Type) -> bool:
    """Return whether Allo's memory space "stream" makes a memref a FIFO, in which a load pops."""
    return type_.kind == MEMREF and ', "stream' in type_.key


def function_type(inputs: tuple[Type, ...], outputs: tuple[Type, ...]) -> Type:
    """Return the type `(inputs) -> outputs`."""
    made = Type(FUNCTION, f"({type_list(inputs)}) -> {result_list(outputs)}")
    made.key = f"({', '.join([t.key for t in inputs])}) -> ({', '.join([t.key for t in outputs])})"
    made.inputs, made.outputs = inputs, outputs
    return made


def type_list(types: tuple[Type, ...]) -> str:
    """Return the types' spellings, with commas."""
    return ", ".join([type_.text for type_ in types])


def result_list(types: tuple[Type, ...]) -> str:
    """Return the spelling of what follows `->`."""
    bare = len(types) == 1 and types[0].kind != FUNCTION
    return types[0].text if bare else f"({type_list(types)})"


def booleans_like(type_: Type) -> Type:
    """Return the type of a comparison of values of `type_`."""
    return shaped(type_.kind, type_.shape, I1) if type_.kind & (TENSOR | VECTOR) else I1


def may_match(first: Type, second: Type) -> bool:
    """Return False only if the types certainly differ.

    Dialects' types, layouts and memory spaces can be spelled in ways that we cannot compare.
    """
    if first is second or first is UNKNOWN or second is UNKNOWN:
        return True
    if first.kind != second.kind or first.shape != second.shape:
        return False
    if first.element is not None and second.element is not None:
        return may_match(first.element, second.element)
    if first.item is not None and second.item is not None:
        return may_match(first.item, second.item)
    if first.kind == FUNCTION:
        return all_match(first.inputs, second.inputs) and all_match(first.outputs, second.outputs)
    return first.kind == OPAQUE or first == second


def all_match(first: tuple[Type, ...], second: tuple[Type, ...]) -> bool:
    """Return False only if the lists of types certainly differ."""
    if len(first) != len(second):
        return False
    return all(may_match(first[index], second[index]) for index in range(len(first)))


def packs_like_a_vector(element: Type) -> bool:
    """Return whether adjacent elements lie alike in a memref and in a vector, which is packed."""
    is_number = element.kind & (INTEGER | FLOAT | INDEX_KIND) and not element.key.startswith("tf")
    return bool(is_number) and element.width in (8, 16, 32, 64)
