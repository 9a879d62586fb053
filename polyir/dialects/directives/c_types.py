"""C's and C++'s types, read from their spelling and spelled again.

The reader of C takes them from clang, and the emitter from a stored signature. What is spelled
here is always made of checked parts, so it is safe to write into a C++ file.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cache
from typing import Final, NamedTuple

ROUNDINGS: Final = tuple(
    "AP_" + name
    for name in ["RND", "RND_ZERO", "RND_MIN_INF", "RND_INF", "RND_CONV", "TRN", "TRN_ZERO"]
)
OVERFLOWS: Final = ("AP_SAT", "AP_SAT_ZERO", "AP_SAT_SYM", "AP_WRAP")
_WIDTHS: Final = {"char": 8, "short": 16, "int": 32, "long": 64, "long long": 64, "__int128": 128}
_FLOATS: Final = {"half": 16, "float": 32, "double": 64}
_SYNONYMS: Final = {"_Bool": "bool", "_Float16": "half"}
_AP: Final = re.compile(
    r"ap_(u?)(?:int<(\d{1,4})>|fixed<(\d{1,4}), (-?\d{1,4})(?:, (\w+)(?:, (\w+)(?:, 0)?)?)?>)"
)
_QUALIFIER: Final = re.compile(r"\s*\b(const|volatile|(?:__)?restrict)\b\s*")
_UNNAMED: Final = re.compile(r"\((?:unnamed|anonymous)\b[^)]*\)")
_CLOSERS: Final = {"<": ">", "(": ")", "[": "]"}
_MAX_WIDTH: Final = 4096


class CTypeError(Exception):
    """A type is malformed, or is one that polyir cannot hold."""


class CKind(Enum):
    """A family of C's types."""

    VOID = auto()
    NUMBER = auto()
    POINTER = auto()
    REFERENCE = auto()
    ARRAY = auto()
    STRUCT = auto()
    UNION = auto()
    STREAM = auto()


class CFormat(NamedTuple):
    """What the bits of a number mean. An `ap_fixed` has a `fraction`, and how it is assigned."""

    width: int
    signed: bool = True
    is_float: bool = False
    fraction: int | None = None
    rounding: str = "AP_TRN"
    overflow: str = "AP_WRAP"


@dataclass(frozen=True)
class CType:
    """A type. `inner` is what it points to, or holds.

    An array's `size` is a number, the text of an expression, or None. A stream's is its depth.
    """

    kind: CKind
    name: str = ""
    inner: CType | None = None
    size: int | str | None = None
    fields: tuple[tuple[str, CType], ...] = ()
    qualifiers: tuple[str, ...] = ()

    @property
    def element(self) -> CType:
        """What a pointer, a reference, an array or a stream leads to."""
        assert self.inner is not None
        return self.inner

    @property
    def format(self) -> CFormat:
        """The format of a number."""
        found = number_format(self.name) if self.kind is CKind.NUMBER else None
        if found is None:
            raise CTypeError(f"polyir needs a number here, not '{self}'")
        return found

    def axes(self) -> tuple[tuple[int | str | None, ...], CType]:
        """Return the sizes of an array and the type of its elements. Other types have no sizes."""
        if self.kind is not CKind.ARRAY:
            return (), self
        sizes, element = self.element.axes()
        return (self.size, *sizes), element

    def qualified(self, qualifiers: tuple[str, ...]) -> CType:
        """Return the type with more qualifiers. Those of an array belong to its elements."""
        if not qualifiers:
            return self
        if self.kind is CKind.ARRAY:
            return replace(self, inner=self.element.qualified(qualifiers))
        return replace(self, qualifiers=tuple(sorted({*self.qualifiers, *qualifiers})))

    def parts(self) -> Iterator[CType]:
        """Yield all the types that this one is made of, and then itself."""
        for each in [self.inner] if self.inner else [type_ for _, type_ in self.fields]:
            yield from each.parts()
        yield self

    def declare(self, name: str = "", is_c: bool = False) -> str:
        """Return the declaration of a variable of this type."""
        words = ["__restrict" if word == "restrict" else word for word in self.qualifiers]
        if self.kind is CKind.ARRAY:
            name = f"({name})" if name[:1] in ("*", "&") else name
            return self.element.declare(f"{name}[{self.size or ''}]", is_c)
        if self.kind in (CKind.POINTER, CKind.REFERENCE):
            mark = "*" if self.kind is CKind.POINTER else "&"
            return self.element.declare(mark + " ".join([*words, name]), is_c)
        own = "struct " + self.name if is_c and self.kind is CKind.STRUCT else self.name
        if self.kind is CKind.STREAM:
            own = f"hls::stream<{self.element}{f', {self.size}' if self.size else ''}>"
        return " ".join([*words, own, name]).rstrip()

    def __str__(self) -> str:
        return self.declare()


VOID: Final = CType(CKind.VOID, "void")


@cache
def number_format(name: str) -> CFormat | None:
    """Return the format of `unsigned char`, `ap_fixed<16, 8>` and the like, or else None."""
    if name in _FLOATS:
        return CFormat(_FLOATS[name], is_float=True)
    stem = name.removeprefix("unsigned ").removeprefix("signed ")
    if stem in _WIDTHS or name == "bool":
        return CFormat(_WIDTHS.get(stem, 1), not name.startswith(("unsigned", "bool")))
    found = _AP.fullmatch(name)
    if found is None or not 0 < (width := int(found[2] or found[3])) <= _MAX_WIDTH:
        return None
    if found[2]:
        return CFormat(width, not found[1])
    modes = found[5] or "AP_TRN", found[6] or "AP_WRAP"
    if int(found[4]) > width or modes[0] not in ROUNDINGS or modes[1] not in OVERFLOWS:
        return None
    return CFormat(width, not found[1], False, width - int(found[4]), *modes)


def number_type(name: str) -> CType | None:
    """Return the type of a number, under the one name that polyir has for it, or else None."""
    name = _SYNONYMS.get(name, name)
    if number_format(name) is None:
        return None
    for default in (", 0>", ", AP_WRAP>", ", AP_TRN>") if "AP_" in name else ():
        name = name.replace(default, ">") if name.count(",") > 1 else name
    return CType(CKind.NUMBER, name)


def closing(text: str, start: int) -> int:
    """Return the offset just after the bracket that closes the one at `start`."""
    pending = [_CLOSERS[text[start]]]
    for offset in range(start + 1, len(text)):
        char = text[offset]
        if char == pending[-1]:
            pending.pop()
            if not pending:
                return offset + 1
        elif char in "([" or (char == "<" and pending[-1] == ">" and text[offset + 1] not in " <"):
            pending.append(_CLOSERS[char])
    raise CTypeError(f"polyir cannot read the type '{text}'")


def template_arguments(name: str) -> list[str]:
    """Return what stands between the last angle brackets of a name, split at its commas."""
    arguments, offset = [""], name.index("<") + 1
    while offset < len(name) - 1:
        is_open = name[offset] in "([" or (name[offset] == "<" and name[offset + 1] not in " <")
        end = closing(name, offset) if is_open else offset + 1
        if name[offset] == ",":
            arguments.append("")
        else:
            arguments[-1] += name[offset:end]
        offset = end
    return [each.strip() for each in arguments]


def read_type(text: str, named: Callable[[str], CType], hidden: Container[str] = ()) -> CType:
    """Read a type such as `const T (*)[4]`. `named` gives the type for a name such as `T`.

    It is also asked for the `hidden` names, which would otherwise be Vitis's.
    """
    qualifiers, base, offset = list[str](), "", 0
    while offset < len(text):
        if found := _QUALIFIER.match(text, offset):
            qualifiers.append(found[1].lstrip("_"))
            offset = found.end()
            continue
        is_part = _UNNAMED.match(text, offset) or base.endswith(("decltype", "typeof", "typeof "))
        if text[offset] in "*&[" or (text[offset] == "(" and not is_part):
            break
        end = closing(text, offset) if text[offset] in "<(" else offset + 1
        base, offset = base + text[offset:end], end
    base = base.strip()
    own = VOID if base == "void" else number_type(base)
    if base.partition("<")[0] in hidden:
        own = None
    elif re.fullmatch(r"(hls::)?stream<.*>", base) and closing(base, base.find("<")) == len(base):
        item, depth = [*template_arguments(base), "0"][:2]
        if depth.isdecimal():
            own = CType(CKind.STREAM, inner=read_type(item, named, hidden), size=int(depth))
    return _derived((own or named(base)).qualified(tuple(qualifiers)), text[offset:].strip())


def _derived(type_: CType, declarator: str) -> CType:
    while declarator[:1] in ("*", "&"):
        type_ = CType(CKind.POINTER if declarator[0] == "*" else CKind.REFERENCE, inner=type_)
        declarator = declarator[2 if declarator.startswith("&&") else 1 :].lstrip()
        while found := _QUALIFIER.match(declarator):
            type_, declarator = type_.qualified((found[1].lstrip("_"),)), declarator[found.end() :]
    nested = ""
    if declarator.startswith(("(*", "(&")):
        end = closing(declarator, 0)
        nested, declarator = declarator[1 : end - 1], declarator[end:]
    sizes: list[str] = []
    while declarator.startswith("["):
        end = closing(declarator, 0)
        sizes, declarator = [declarator[1 : end - 1].strip(), *sizes], declarator[end:]
    if declarator:
        raise CTypeError("polyir cannot hold a function, or a pointer to one")
    for size in sizes:
        type_ = CType(
            CKind.ARRAY, inner=type_, size=int(size) if size.isdecimal() else size or None
        )
    return _derived(type_, nested) if nested else type_


def layout_of(type_: CType) -> tuple[int, int]:
    """Return the size and the alignment, in bytes, that a type has on 64-bit Linux."""
    if type_.kind is CKind.NUMBER:
        width = type_.format.width
        size = 1 << max((width - 1).bit_length() - 3, 0)
        if width > 64 and type_.name.startswith("ap_"):
            raise CTypeError(f"the size of '{type_}' differs between simulation and synthesis")
        return size, size
    if type_.kind is CKind.POINTER:
        return 8, 8
    if type_.kind is CKind.ARRAY and isinstance(type_.size, int):
        size, alignment = layout_of(type_.element)
        return size * type_.size, alignment
    if not type_.fields:
        raise CTypeError(f"polyir does not know the size of '{type_}'")
    total, members = 0, [layout_of(member) for _, member in type_.fields]
    for size, alignment in members:
        start = 0 if type_.kind is CKind.UNION else math.ceil(total / alignment) * alignment
        total = max(total, start + size)
    widest = max(alignment for _, alignment in members)
    return math.ceil(total / widest) * widest, widest
