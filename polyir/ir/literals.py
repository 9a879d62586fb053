"""The numbers in constants: `1.5`, `0x7FC00000`, `dense<[1, 2]>`."""

from __future__ import annotations

import math
import re
import struct
from array import array
from contextlib import suppress

from polyir.ir.attributes import NUMBER_TEXT, Attribute
from polyir.ir.encoded import fixed_format
from polyir.ir.floats import format_of
from polyir.ir.resources import ResourceAttribute
from polyir.ir.types import FIXED, INDEX_KIND, INTEGER, Type, packs_like_a_vector

Number = int | float

_NUMBER = re.compile("true|false|" + NUMBER_TEXT)
_DENSE = re.compile(r'dense\s*<\s*(?:"0x([0-9a-fA-F]*)"|([^<>"()]*))\s*>')
_STRUCT_CODES = {"i8": "b", "i16": "h", "i32": "i", "i64": "q", "f16": "e", "f32": "f", "f64": "d"}


def signed(bits: int, width: int) -> int:
    """Return the signed integer that has the low `width` of these bits."""
    half = 1 << width >> 1
    return ((bits + half) & ((1 << width) - 1)) - half


def is_number_type(type_: Type) -> bool:
    """Return whether `type_` is an integer, an index or a float that polyir computes with."""
    return bool(type_.kind & (INTEGER | INDEX_KIND)) or format_of(type_) is not None


def from_bits(bits: int, type_: Type) -> Number:
    """Return the number of this type that has these bits."""
    floats = format_of(type_)
    return signed(bits, type_.width) if floats is None else floats.from_bits(bits)


def to_bits(value: Number, type_: Type) -> int:
    """Return the bits of a number of this type, as an unsigned integer."""
    floats = format_of(type_)
    return int(value) & ((1 << type_.width) - 1) if floats is None else floats.to_bits(value)


def bits_of_all(values: list[Number], type_: Type) -> list[int]:
    """Return `to_bits` of each number."""
    if type_.key not in ("f16", "f32", "f64") or any(map(math.isnan, values)):
        return [to_bits(value, type_) for value in values]
    data = struct.pack(f"<{len(values)}{_STRUCT_CODES[type_.key]}", *values)
    return list(struct.unpack(f"<{len(values)}{_STRUCT_CODES[f'i{type_.width}'].upper()}", data))


def number_of(attribute: Attribute, type_: Type) -> Number | None:
    """Return a scalar constant's value, signed if it is an integer."""
    found = _NUMBER.match(attribute.resolved)
    return None if found is None or not is_number_type(type_) else _read(found.group(), type_)


def numbers_of(attribute: Attribute, element: Type, count: int) -> list[Number] | None:
    """Return the elements of `dense<...>` or of a resource in row-major order, or else None."""
    values = spelled_numbers(attribute, element, count)
    return values * count if values is not None and len(values) == 1 else values


def spelled_numbers(attribute: Attribute, element: Type, count: int) -> list[Number] | None:
    """Return what `numbers_of` does, but only one number for a splat, which may be huge."""
    if isinstance(attribute, ResourceAttribute):
        return _resource_numbers(attribute, element, count)
    found = _DENSE.match(attribute.resolved)
    if found is None or not is_number_type(element):
        return None
    if found.group(1) is None:
        body = re.sub(r"//.*", "", found.group(2))
        values = _read_all(body, element)
    elif element.width <= 1 or len(found.group(1)) % 2:
        return None  # Whether i1 is packed depends on MLIR's version.
    else:
        values = _unpacked(bytes.fromhex(found.group(1)), element)
    return values if len(values) in (1, count) else None


def _read_all(body: str, element: Type) -> list[Number]:
    texts, floats = _NUMBER.findall(body), format_of(element)
    if floats is not None and "x" not in body:
        with suppress(ValueError):  # Python does not read a sign that stands apart.
            doubles = map(float, texts)
            return list(array("f", doubles) if element.key == "f32" else map(floats.round, doubles))
    return [_read(text, element) for text in texts]


def _unpacked(data: bytes, element: Type) -> list[Number]:
    size, code = (element.width + 7) // 8, _STRUCT_CODES.get(element.key)
    if code is not None and not len(data) % size:
        numbers = list(struct.unpack(f"<{len(data) // size}{code}", data))
        for k in [k for k, number in enumerate(numbers) if number != number]:  # A NaN has bits.
            numbers[k] = from_bits(
                int.from_bytes(data[k * size : (k + 1) * size], "little"), element
            )
        return numbers
    words = [data[start : start + size] for start in range(0, len(data), size)]
    return [from_bits(int.from_bytes(word, "little"), element) for word in words]


def _resource_numbers(blob: ResourceAttribute, element: Type, count: int) -> list[Number] | None:
    """A blob has whole bytes for each element, and is never a splat."""
    is_whole = is_number_type(element) and (element.width == 1 or packs_like_a_vector(element))
    data = blob.data() if is_whole else None
    if data is None or len(data) != count * ((element.width + 7) // 8):
        return None
    return _unpacked(data, element)


def _read(text: str, type_: Type) -> Number:
    text = {"true": "1", "false": "0"}.get(text) or "".join(text.split())
    if "x" in text:
        return from_bits(int(text, 16), type_)
    floats = format_of(type_)
    if floats is None:
        return signed(int(text.partition(".")[0]), type_.width)
    return floats.round(float(text))


def write_number(value: Number, type_: Type) -> str:
    """Return the shortest spelling that MLIR reads back to the same bits.

    MLIR has no fixed-point literal, so such a number's value serves only for messages.
    """
    floats = format_of(type_)
    if type_.kind == FIXED:
        return str(fixed_format(type_).decoded(int(value)))
    if floats is None:
        if type_.key == "i1":
            return "true" if value else "false"
        return str(to_bits(value, type_) if type_.key.startswith("u") else value)
    if not math.isfinite(value):
        return f"0x{floats.to_bits(value):0{(floats.width + 3) // 4}X}"
    shortest = next(d for n in range(17) if floats.round(d := float(f"{value:.{n}e}")) == value)
    return decimal_text(shortest)


def decimal_text(value: float) -> str:
    """Return the shortest digits of a finite double, with the point that MLIR demands."""
    digits, mark, exponent = repr(value).partition("e")
    return digits + ("" if "." in digits else ".0") + mark + exponent


def number_attribute(value: Number, type_: Type) -> Attribute:
    """Return the attribute of a scalar constant, as the reader would make it."""
    text = write_number(value, type_)
    if type_.key == "i1":
        return Attribute(text, int(bool(value)), type_)
    return Attribute(f"{text} : {type_.key}", value if type(value) is int else None, type_)


def dense_text(items: list[str], shape: tuple[int, ...]) -> str:
    """Return `dense<...>` for spelled elements in row-major order; a splat if all are equal."""
    for size in reversed(shape) if len(set(items)) > 1 else ():
        items = [f"[{', '.join(items[k : k + size])}]" for k in range(0, len(items), size)]
    return f"dense<{items[0]}>"
