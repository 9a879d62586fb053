"""A testbench's tables of numbers: in its source if they are small, and else in files beside it.

A file holds the bytes of its C++ array, little-endian.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from polyir.codegen.code import Code
from polyir.codegen.numbers import DOUBLE, LONG, Number, Scalar, cast
from polyir.codegen.unit import initialiser
from polyir.execute.interpreter.scalars import POISON
from polyir.ir.literals import to_bits
from polyir.support.interrupts import uninterrupted

with uninterrupted():
    import numpy as np

_MAX_INLINE = 256  # A longer table goes in a file.
_TILE = 4099  # A large input that polyir makes up repeats with this period.
_WORD = Number(64, True)


class DataFiles:
    """The files of one testbench, whose names start with `stem`. `contents` has them by name."""

    def __init__(self, stem: str) -> None:
        self._stem = re.sub(r"^\W|[^\w-]", "_", stem, flags=re.ASCII)[:100]
        self._names: dict[bytes, str] = {}

    @property
    def contents(self) -> dict[str, bytes]:
        """Return the bytes of each file."""
        return {name: data for data, name in self._names.items()}

    def add(self, wish: str, data: bytes) -> str:
        """Return the name of a file that holds `data`."""
        words = re.sub(r"\W+", "_", wish, flags=re.ASCII)[:100]
        return self._names.setdefault(data, f"{self._stem}_{len(self._names)}_{words}.bin")


def defined_in(items: Sequence[Any]) -> Any:
    """Return an array of Booleans that says which items are neither poison nor uninitialised."""
    identities = np.fromiter(map(id, items), np.uintp, len(items))  # Poison refuses `==`.
    return (identities != id(None)) & (identities != id(POISON))


def _floats(items: Any, number: Number) -> Any:
    """Return the bits of floats. A NaN's are worked out, since a conversion may change them."""
    with np.errstate(all="ignore"):
        values = items.astype(float).astype("<f4" if number.is_bf16 else f"<f{number.width // 8}")
    bits = values.view(f"<u{values.itemsize}")
    bits = (bits >> 16).astype("<u2") if number.is_bf16 else bits
    places = np.flatnonzero(np.isnan(values))
    bits[places] = [to_bits(item, number.ir_type()) for item in items[places]]
    return bits


def _integers(items: Any, element: Number) -> Any:
    """Return integers as an `element` holds them. Bits above its width are its sign's."""
    low = items & (1 << element.width) - 1
    half = 0 if element.unsigned else 1 << element.width - 1
    return (low ^ half) - half


def _is_in_words(number: Number) -> bool:
    """Vitis's own types have no layout that a file could rely on."""
    return number.is_ap_int or number.is_fixed


def _words(integers: Any, number: Number) -> Any:
    """Return a row of 64-bit words for each integer, low first, or its bytes as C++ has them."""
    shifts = range(0, number.width, 64)
    words = np.stack([(integers >> k & (1 << 64) - 1).astype("<u8") for k in shifts], axis=1)
    return words if _is_in_words(number) else words[:, 0].astype(f"<u{max(number.width // 8, 1)}")


class Tables:
    """Declares the tables of one block of a testbench. Without `files`, all are in the source."""

    def __init__(self, code: Code, files: DataFiles | None) -> None:
        self._code, self._files = code, files
        self._declared: dict[tuple[Number, bytes], str] = {}

    def numbers(self, what: str, items: Sequence[Any], element: Number, is_input: bool) -> str:
        """Return a table of the plainest type that fits, of which `items` are some repeats."""
        number = LONG if element.is_ap_int and element.width < 64 else element
        number = DOUBLE if element.is_float and not is_input else number
        values = np.fromiter(items or [0], object)
        values[: len(items)][~defined_in(items)] = 0
        if not element.is_float:
            values = _integers(values, element)
        elif not is_input:
            values[np.isnan(values.astype(float))] = np.nan
        bits = _floats(values, number) if element.is_float else _words(values, number)
        if np.array_equal(bits[_TILE:], bits[:-_TILE]):
            values, bits = values[:_TILE], bits[:_TILE]
        key = number, bits.tobytes()
        if key not in self._declared:
            role = "given" if is_input else "expected"
            name = self._declared[key] = self._code.names.fresh(role)
            if self._files is None or len(values) <= _MAX_INLINE:
                listed = values.astype(float) if number == DOUBLE and not is_input else values
                contents = initialiser(listed.tolist(), number, [len(values)])
                self._code.say(f"static const {number} {name}[{len(values)}] = {contents};")
            else:
                self._load_numbers(
                    name, number, len(values), self._files.add(f"{what}_{role}", key[1])
                )
        return self._declared[key]

    def marks(self, what: str, defined: Any) -> str:
        """Return the C++ for a '1' or a '0' for each element, or a null pointer for all ones."""
        if defined.all():
            return "nullptr"
        text = (defined.astype(np.uint8) + ord("0")).tobytes()
        if self._files is None or len(text) <= _MAX_INLINE:
            return f'"{text.decode()}"'
        name = self._code.names.fresh("defined")
        self._load("char", name, f"[{len(text)}]", self._files.add(f"{what}_defined", text))
        return name

    def _load(self, type_: str, name: str, sizes: str, file: str) -> None:
        self._code.say(f"static {type_} {name}{sizes};")
        self._code.say(f'if (!polyir::load("{file}", {name}, sizeof {name})) return 1;')

    def _load_numbers(self, name: str, number: Number, count: int, file: str) -> None:
        code = self._code
        if not _is_in_words(number):
            self._load(str(number), name, f"[{count}]", file)
            return
        words, k, each = code.names.fresh("words"), code.names.fresh("k"), -(-number.width // 64)
        self._load(str(_WORD), words, f"[{count}][{each}]", file)
        wide = Number(max(number.width, 64), True)
        parts = [cast(Scalar(f"{words}[{k}][{j}]", _WORD), wide).code for j in range(each)]
        whole = parts.pop()
        for part in reversed(parts):
            whole = f"{wide}({wide}({whole} << 64) | {part})"
        code.say(f"static {number} {name}[{count}];")
        with code.block(f"for (long {k} = 0; {k} < {count}; ++{k})"):
            code.assign(f"{name}[{k}]", cast(Scalar(whole, wide), number).code)
