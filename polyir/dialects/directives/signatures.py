"""The C signature of an imported function, which lets the emitted one take its place.

`hls.signature = ["void", "int n", "const float a[64]"]` has the result and the parameters.
`hls.structs = ["point: float x; float y[2]"]` has the structs in them, and `hls.extern_c` the
linkage. Each member of a struct is an argument, or a result, of its own.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Final, NamedTuple

from polyir.dialects.directives.c_types import CKind, CType, CTypeError, read_type
from polyir.ir.attributes import UNIT, Attribute, array_attribute, string_attribute
from polyir.ir.core import Op

SIGNATURE: Final = "hls.signature"
_STRUCTS: Final = "hls.structs"
_EXTERN_C: Final = "hls.extern_c"
_NAME: Final = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_NAMED: Final = re.compile(r"(.*[ *&])([A-Za-z_]\w*)(\)?(?:\[[\w +*-]*\])*)", re.ASCII)
_MAX_LENGTH: Final = 10_000


class CSignature(NamedTuple):
    """The result and the parameters of a function, as C or C++ declares them."""

    result: CType
    parameters: list[tuple[str, CType]]
    is_extern_c: bool

    def structs(self) -> list[CType]:
        """Return the structs that it needs, each after those in it."""
        types = [self.result, *[type_ for _, type_ in self.parameters]]
        return list({p.name: p for each in types for p in each.parts() if p.fields}.values())

    def as_attributes(self) -> dict[str, Attribute]:
        """Return the attributes that store it."""
        texts = {
            SIGNATURE: [str(self.result), *[t.declare(name) for name, t in self.parameters]],
            _STRUCTS: [
                f"{each.name}: {'; '.join([t.declare(name) for name, t in each.fields])}"
                for each in self.structs()
                if each.kind is CKind.STRUCT
            ],
        }
        found = {k: array_attribute([*map(string_attribute, v)]) for k, v in texts.items() if v}
        return found | ({_EXTERN_C: UNIT} if self.is_extern_c else {})


def c_signature_of(function: Op) -> CSignature | None:
    """Return the signature that a function stores. Raises CTypeError if that cannot be read."""
    if SIGNATURE not in function.attributes:
        return None
    structs: dict[str, CType] = {}

    def named(name: str) -> CType:
        if name not in structs:
            raise CTypeError(f"polyir cannot spell the type '{name}'")
        return structs[name]

    def declared(text: str) -> tuple[str, CType]:
        found = _NAMED.fullmatch(text.strip())
        if found is None:
            raise CTypeError(f"polyir cannot spell '{text}'")
        return found[2], read_type(found[1] + found[3], named)

    for text in _texts(function, _STRUCTS):
        name, _, fields = text.partition(": ")
        if _NAME.fullmatch(name):
            structs[name] = CType(
                CKind.STRUCT, name, fields=tuple(map(declared, fields.split(";")))
            )
    result, *parameters = _texts(function, SIGNATURE) or [""]
    if "[" in result:
        raise CTypeError(f"a function cannot return '{result}'")
    is_extern_c = _EXTERN_C in function.attributes
    return CSignature(read_type(result, named), [*map(declared, parameters)], is_extern_c)


def _texts(function: Op, name: str) -> list[str]:
    given = function.attributes[name].value if name in function.attributes else []
    texts = [each.value for each in given] if isinstance(given, list) else [None]
    if not all(isinstance(each, str) and len(each) < _MAX_LENGTH for each in texts):
        raise CTypeError(f"'{name}' needs a list of strings")
    return [str(each) for each in texts]


def members_of(type_: CType) -> Iterator[tuple[tuple[str | int | None, ...], CType]]:
    """Yield each number in a type, with the way to it: a size for an axis, `.name` for a member."""
    if type_.kind is CKind.STRUCT:
        for name, member in type_.fields:
            yield from [(("." + name, *way), each) for way, each in members_of(member)]
    elif type_.kind is CKind.ARRAY:
        yield from [((type_.size, *way), each) for way, each in members_of(type_.element)]
    else:
        yield (), type_
