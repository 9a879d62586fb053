"""Writes a function's ops as text: constants, conversions and accesses to memory."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from polyir.frontend.types import ArrayType, Int, ScalarType, float64, index, int32
from polyir.frontend.values import (
    BOOL,
    Affine,
    Array,
    Extremum,
    Lookup,
    Value,
    affine_map,
    is_number,
    settled,
    type_of,
)

# These cannot fail, so they move out of loops and branches, where they are affine symbols.
_HOISTED = {"addi", "subi", "muli", "minsi", "maxsi", "extsi", "extui", "trunci"}
_HOISTED |= {"index_cast", "index_castui"}


@dataclass(eq=False)
class Symbol:
    """A function or a table. Its text says `@<0>` for itself, and `@<k>` for `uses[k - 1]`."""

    name: str
    text: str = ""
    uses: list[Symbol] = field(default_factory=list)


def module_text(top: Symbol) -> str:
    """The symbol, after all that it needs. Symbols of one name are told apart."""
    names: dict[Symbol, str] = {}
    texts: list[str] = []

    def add(symbol: Symbol) -> str:
        if symbol not in names:
            names[symbol] = unused(symbol.name, set(names.values()))
            known = [names[symbol], *map(add, symbol.uses)]
            texts.append(re.sub(r"@<(\d+)>", lambda m: "@" + known[int(m[1])], symbol.text))
        return names[symbol]

    add(top)
    return "\n".join(["module {", *indented("\n".join(texts).split("\n")), "}\n"])


def unused(name: str, taken: set[str]) -> str:
    candidate, count = name, 0
    while candidate in taken:
        count += 1
        candidate = f"{name}_{count}"
    taken.add(candidate)
    return candidate


def identifier(name: str) -> str:
    """MLIR's bare names are ASCII."""
    return re.sub(r"[^A-Za-z0-9_]", lambda match: f"u{ord(match[0]):04x}", name)


def indented(lines: list[str]) -> list[str]:
    return ["  " + line for line in lines]


def marked(type_: ScalarType) -> str:
    return "" if type_.signed or type_ == BOOL else " {unsigned}"


def bits_of(type_: ScalarType) -> ScalarType:
    """The integer type that represents it."""
    return ScalarType("int", type_.width, type_.signed)


def _literal(number: Any, type_: ScalarType) -> str:
    if type_.kind != "float":
        bits = Int(type_.width)._wrap(type_._encode(number))
        return str(bits) if type_.width > 1 else "true" if bits else "false"
    rounded = type_(number)
    if not math.isfinite(rounded):
        return f"0x{int(rounded.view(f'u{type_.width // 8}')):X}"
    short = np.format_float_scientific(rounded, trim="0")
    return short if type_(float(short)) == rounded else f"{float(rounded):.17e}"


class Writer:
    """`lines` is the block being written. `body`, the function's own, holds what is hoisted."""

    def __init__(self, name: str) -> None:
        self.symbol = Symbol(identifier(name))
        self.body: list[str] = []
        self.lines = self.body
        # The values that are affine symbols, and whether each follows from parameters alone.
        self.outermost: dict[str, bool] = {}
        self._names: set[str] = set()
        self._hoisted: dict[str, str] = {}
        self._count = 0

    def fresh(self, hint: str = "") -> str:
        self._count += not hint
        name = "%" + (unused(identifier(hint), self._names) if hint else str(self._count - 1))
        if self.lines is self.body and not hint:
            self.outermost[name] = False
        return name

    @contextmanager
    def block(self, lines: list[str] | None = None) -> Iterator[list[str]]:
        outer, self.lines = self.lines, [] if lines is None else lines
        try:
            yield self.lines
        finally:
            self.lines = outer

    @contextmanager
    def trial(self) -> Iterator[None]:
        """Forget all that is written meanwhile."""
        sizes = len(self.body), len(self.symbol.uses)
        saved = dict(self.outermost), set(self._names), dict(self._hoisted), self._count
        with self.block():
            yield
        del self.body[sizes[0] :], self.symbol.uses[sizes[1] :]
        self.outermost, self._names, self._hoisted, self._count = saved

    def define(self, text: str, type_: ScalarType) -> Value:
        name = self.fresh()
        self.lines.append(f"{name} = {text}")
        return Value(name, type_)

    def reference(self, symbol: Symbol) -> str:
        if symbol not in self.symbol.uses:
            self.symbol.uses.append(symbol)
        return f"@<{self.symbol.uses.index(symbol) + 1}>"

    def _hoist(self, text: str, from_parameters: bool = True, hint: str = "") -> str:
        if text not in self._hoisted:
            name = self._hoisted[text] = self.fresh(hint)
            self.body.append(f"{name} = {text}")
            self.outermost[name] = from_parameters
        return self._hoisted[text]

    def op(self, name: str, type_: ScalarType, *operands: Any, types: str = "") -> Value:
        """An op of arith, unless `name` has a dialect. Operands that are numbers get `type_`."""
        names = [(x if isinstance(x, Value) else self.convert(x, type_)).name for x in operands]
        text = f"{name if '.' in name else 'arith.' + name} {', '.join(names)}{marked(type_)}"
        text += f" : {types or type_.mlir}"
        if name in _HOISTED and all(each in self.outermost for each in names):
            return Value(self._hoist(text, all(self.outermost[each] for each in names)), type_)
        return self.define(text, type_)

    def test(self, predicate: str, left: Value, right: Any) -> Value:
        right = right if isinstance(right, Value) else self.convert(right, left.type)
        name = f"cmp{'f' if left.type.kind == 'float' else 'i'} {predicate},"
        return self.op(name, BOOL, left, right, types=left.type.mlir)

    def _cast(self, name: str, value: Value, type_: ScalarType) -> Value:
        return self.op(name, type_, value, types=f"{value.type.mlir} to {type_.mlir}")

    def affine(self, operand: Any) -> Affine | None:
        """The operand as an affine expression, if it is one."""
        if isinstance(operand, Affine):
            return operand
        if isinstance(operand, int | np.integer):
            return Affine((), int(operand)) if abs(int(operand)) < 1 << 63 else None
        if isinstance(operand, Value) and operand.name in self.outermost:
            type_ = operand.type
            if type_.kind in ("int", "index") and type_.width + (not type_.signed) <= 64:
                return Affine.atom(f"symbol({self.convert(operand, index).name})")
        return None

    def value(self, operand: Any) -> Value:
        return self.convert(operand, settled(type_of(operand)))

    def convert(self, operand: Any, type_: ScalarType) -> Value:
        """Convert as an assignment does."""
        type_of(operand)
        if is_number(operand):
            text = _literal(operand, type_)
            typed = text if type_.mlir == "i1" else f"{text} : {type_.mlir}"
            hint = f"c{text}" if text.isdigit() and type_ == index else "cst"
            return Value(self._hoist(f"arith.constant {typed}", hint=hint), type_)
        if isinstance(operand, Lookup):
            return self.load(self.table(operand.name, operand.table, type_), operand.subscripts)
        value = operand if isinstance(operand, Value) else self._index(operand)
        if type_ == BOOL and value.type != BOOL:
            return self.test("une" if value.type.kind == "float" else "ne", value, 0)
        if type_.kind == "float":
            return self._to_float(value, type_)
        if value.type.kind == "float":
            return self._from_float(value, type_)
        return self._rescale(value, type_)

    def _index(self, operand: Affine | Extremum) -> Value:
        if isinstance(operand, Extremum):
            result = self.convert(operand.parts[0], index)
            for part in operand.parts[1:]:
                result = self.op(f"{operand.kind}si", index, result, part)
            return result
        if not operand.terms:
            return self.convert(operand.constant, index)
        if match := re.fullmatch(r"symbol\((%\w+)\)|(%\w+)", str(operand)):
            return Value(match[1] or match[2], index)
        return self.define(f"affine.apply {affine_map((operand,))}", index)

    def resize(self, value: Value, type_: ScalarType) -> Value:
        """Extend or wrap an integer, whatever its fraction."""
        source = value.type
        if source.mlir == type_.mlir:
            return Value(value.name, type_)
        if "index" in (source.kind, type_.kind):
            return self._cast("index_cast" if source.signed else "index_castui", value, type_)
        extension = "extsi" if source.signed else "extui"
        return self._cast("trunci" if type_.width < source.width else extension, value, type_)

    def _rescale(self, value: Value, type_: ScalarType) -> Value:
        source, shift = value.type, type_.fraction - value.type.fraction
        if shift >= type_.width:
            return self.convert(0, type_)
        if shift > 0:
            shifted = self.op("shli", bits_of(type_), self.resize(value, type_), shift)
            return Value(shifted.name, type_)
        if shift < 0:
            wide = ScalarType("int", max(source.width, 2 - shift), source.signed)
            value = self.resize(value, wide)
            if source.signed and type_.kind != "fixed":
                value = self.op("divsi", wide, value, 1 << -shift)
            else:
                value = self.op("shrsi" if source.signed else "shrui", wide, value, -shift)
        return self.resize(value, type_)

    def _to_float(self, value: Value, type_: ScalarType) -> Value:
        source = value.type
        if source.kind == "float":
            if source.width == type_.width:
                return Value(value.name, type_)
            return self._cast("extf" if source.width < type_.width else "truncf", value, type_)
        name = "sitofp" if source.signed else "uitofp"
        if not source.fraction:
            return self._cast(name, self.resize(value, bits_of(source)), type_)
        wide = type_ if type_.width > 16 and max(source.width, source.fraction) < 100 else float64
        scaled = self.op("mulf", wide, self._cast(name, value, wide), 2.0**-source.fraction)
        return self._to_float(scaled, type_)

    def _from_float(self, value: Value, type_: ScalarType) -> Value:
        if type_.kind == "fixed":
            scaled = self.op("mulf", float64, self._to_float(value, float64), 2.0**type_.fraction)
            value = self.op("math.floor", float64, scaled)
        wide = int32 if type_ == int32 else Int(max(64, type_.width + (not type_.signed)))
        return self.resize(self._cast("fptosi", value, wide), type_)

    def table(self, name: str, numbers: Any, element: ScalarType) -> Array:
        def nested(part: Any) -> str:
            if isinstance(part, list):
                return f"[{', '.join(map(nested, part))}]"
            return _literal(part, element)

        type_ = ArrayType(element, numbers.shape)
        text = f'memref.global "private" constant @<0> : {type_.mlir}'
        text += f" = dense<{nested(numbers.tolist())}>{marked(element)}"
        same = (symbol for symbol in self.symbol.uses if symbol.text == text)
        symbol = next(same, Symbol(f"{self.symbol.name}_{identifier(name)}", text))
        fetch = f"memref.get_global {self.reference(symbol)} : {type_.mlir}{marked(element)}"
        return Array(self._hoist(fetch, hint=name), type_)

    def allocate(self, name: str, type_: ArrayType) -> Array:
        array = Array(self.fresh(name), type_)
        self.body.append(f"{array.name} = memref.alloca(){marked(type_.element)} : {type_.mlir}")
        return array

    def load(self, array: Array, subscripts: list[Any]) -> Value:
        dialect, place = self._place(array, subscripts)
        return self.define(f"{dialect}.load {place}", array.type.element)

    def store(self, operand: Any, array: Array, subscripts: list[Any]) -> None:
        value = self.convert(operand, array.type.element)
        dialect, place = self._place(array, subscripts)
        self.lines.append(f"{dialect}.store {value.name}, {place}")

    def _place(self, array: Array, subscripts: list[Any]) -> tuple[str, str]:
        forms = [self.affine(each) for each in subscripts]
        if None in forms:
            dialect, texts = "memref", [self.convert(each, index).name for each in subscripts]
        else:
            dialect, texts = "affine", [str(form) for form in forms]
        suffix = f"{marked(array.type.element)} : {array.type.mlir}"
        return dialect, f"{array.name}[{', '.join(texts)}]{suffix}"
