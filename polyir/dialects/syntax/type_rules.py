"""Rules on types and shapes that the verifiers of several dialects share.

A dialect's own type meets them all, since we cannot see into it.
"""

from __future__ import annotations

import re
from math import prod
from typing import Final

from polyir.ir.attributes import NUMBER_TEXT, Attribute
from polyir.ir.core import Op
from polyir.ir.errors import InconsistentOpError
from polyir.ir.types import (
    DYNAMIC,
    FLOAT,
    INDEX_KIND,
    INTEGER,
    OPAQUE,
    TENSOR,
    VECTOR,
    Type,
    may_match,
)
from polyir.ir.verify import insist, require
from polyir.support.limits import MAX_DIGITS

_ELEMENTS: Final = ("dense", "sparse", "opaque", "#")
_PLAIN_DENSE: Final = re.compile(r'dense<([^<>"(/]*+)>')
_NOT_PUNCTUATION: Final = bytes([code for code in range(256) if code not in b"[],"])
_NUMBERS: Final = rf"(?:[\s\[]*+(?:true|false|{NUMBER_TEXT})[\s\]]*+(?:,(?!\s*$)|$))++"


def sizes_agree(first: tuple[int, ...] | None, second: tuple[int, ...] | None) -> bool:
    """Return whether one array can have both shapes."""
    if first is None or second is None:
        return True
    pairs = zip(first, second, strict=False)
    return len(first) == len(second) and all(a == b or DYNAMIC in (a, b) for a, b in pairs)


def is_static(type_: Type) -> bool:
    """Return whether a type has a rank, and a number for each size."""
    return type_.shape is not None and DYNAMIC not in type_.shape


def require_same_element(op: Op, first: Type, second: Type) -> None:
    """Require two types to have one element type. A scalar is its own."""
    one, other = [t if t.element is None else t.element for t in (first, second)]
    if OPAQUE not in (first.kind, second.kind) and not may_match(one, other):
        raise InconsistentOpError(op, f"needs {first} and {second} to have one element type")


def require_same_array(op: Op) -> None:
    """Require that the two values of a cast or a copy could be one array."""
    first, second = [value.type for value in op.operands + op.results]
    require_same_element(op, first, second)
    if not sizes_agree(first.shape, second.shape):
        raise InconsistentOpError(op, f"needs the shapes of {first} and {second} to agree")


def require_same_lanes(op: Op, first: Type, second: Type) -> None:
    """Require two types of an elementwise op to be scalars, or containers of one kind and shape."""
    if (first.shape is None and second.shape is None) and not (first.kind | second.kind) & TENSOR:
        return
    fits = first.kind == second.kind and sizes_agree(first.shape, second.shape)
    if not fits and OPAQUE not in (first.kind, second.kind):
        raise InconsistentOpError(op, f"needs {first} and {second} to have one shape")


def require_reducible(op: Op, kind: str, type_: Type) -> None:
    """Require that a reduction such as `addf` works on a type. An empty kind is unknown."""
    if kind and kind != "assign":
        kinds = FLOAT if kind.endswith("f") else INTEGER | INDEX_KIND
        insist(op, bool(type_.scalar().kind & (kinds | OPAQUE)), f"cannot do '{kind}' on {type_}")


def require_elements(op: Op, literal: Attribute, type_: Type) -> None:
    """Require a literal such as `dense<[1, 2]>` to fill an array of this type.

    It takes no step for each element, since weights can run to megabytes.
    """
    insist(op, literal.resolved.startswith(_ELEMENTS), f"needs 'dense<...>' for {type_}")
    insist(op, is_static(type_) or type_.kind == VECTOR, f"cannot fill {type_}: it is not static")
    shape, element = type_.shape or (), type_.element
    if literal.type is not None and literal.type.kind != OPAQUE:
        require_same_element(op, literal.type, type_)
        insist(op, literal.type.shape == shape, f"needs a value of the shape of {type_}")
    found = _PLAIN_DENSE.match(literal.resolved)
    if found is None or element is None or element.element is not None or 0 in shape:
        return
    body = found[1]
    outline = body.encode(errors="replace").translate(None, _NOT_PUNCTUATION)
    fills = outline.count(b",") + 1 == prod(shape) and outline == _outline(shape)
    insist(op, fills or not outline, f"needs a value of the shape of {type_}")
    insist(op, bool(re.fullmatch(_NUMBERS, body)), f"needs a number for each element of {type_}")
    if element.kind & (INTEGER | INDEX_KIND):
        insist(op, "." not in body, f"needs integers for {type_}")
    if element.kind & (INTEGER | INDEX_KIND) or (element.kind == FLOAT and "x" in body):
        # A shorter decimal number fits for certain, and a float's bits are in hexadecimal.
        digits = max(element.width - 1, 0) * 3 // 10 + 1
        decimal = "" if element.kind == FLOAT else rf"|(?:-\s*)?[0-9]{{{digits},}}"
        for text in set(re.findall(rf"(?:-\s*)?0x[0-9a-fA-F]+{decimal}", body)):
            insist(op, len(text) <= MAX_DIGITS, f"has a value that does not fit in {element}")
            require_fit(op, int("".join(text.split()), 16 if "x" in text else 10), element)


def _outline(shape: tuple[int, ...]) -> bytes:
    """Return the brackets and commas of a literal of this shape."""
    outline = b""
    for size in reversed(shape):
        outline = b"[" + (outline + b",") * (size - 1) + outline + b"]"
    return outline


def require_fit(op: Op, number: int, type_: Type) -> None:
    """Require that a type has enough bits for a number, read as signed or as unsigned."""
    fits = (number if number >= 0 else 2 * ~number).bit_length() <= type_.width
    require(op, fits, f"has a value that does not fit in {type_}")
