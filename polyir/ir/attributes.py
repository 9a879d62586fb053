"""Attributes: their spelling, and their meaning where polyir needs it. They compare by value."""

from __future__ import annotations

import re
from typing import Final

from polyir.affine.conditions import Constraint
from polyir.affine.expr import Expr, constant
from polyir.affine.notation.mlir import positional, write_constraint, write_expr
from polyir.ir.types import Type

NUMBER_TEXT: Final = r"-?\s*(?:0x[0-9a-fA-F]+|[0-9]+(?:\.[0-9]*(?:[eE][-+]?[0-9]+)?)?)"
RUNTIME: Final = -(1 << 63)  # In a list of offsets, sizes or strides, an operand gives this one.
_FLAG_WORDS: Final = re.compile(r"(?<=[<,])\s*(\w+)")
_DECIMAL: Final = re.compile(r"-?[0-9]+\.[0-9]*(?:[eE][-+]?[0-9]+)?")
_BLANKS: Final = re.compile(r'("(?:[^"\\\n]++|\\.)*+")|(?<!\w)\s+|\s+(?!\w)')
_ESCAPE: Final = re.compile(rb"\\([0-9a-fA-F]{2}|.)")
_NEEDS_ESCAPE: Final = re.compile(r'["\\\x00-\x1f]')
_BARE_NAME: Final = re.compile(r"[A-Za-z_][A-Za-z0-9_$.]*")
FAST_MATH: Final = frozenset(("reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"))


class Attribute:
    """An immutable attribute.

    `value` is an int, a str, a Type, a list or a dict of attributes; or None for a body that is
    only carried as text, such as `dense<...>`. `resolved` is the spelling that an alias stands for.
    """

    __slots__ = ("_key", "resolved", "text", "type", "value")

    def __init__(self, text: str, value: object = None, type_: Type | None = None) -> None:
        self.text = text
        self.resolved = text
        self.value = value
        self.type = type_
        self._key = ""

    def __repr__(self) -> str:
        return self.text

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Attribute) and self.key() == other.key())

    def __hash__(self) -> int:
        return hash(self.key())

    def key(self) -> str:
        """Return its canonical form. Equal keys mean equal attributes."""
        if not self._key:
            self._key = self._canonical_form()
        return self._key

    def _canonical_form(self) -> str:
        value, text = self.value, self.resolved
        suffix = "" if self.type is None else " : " + self.type.key
        if isinstance(value, Type):
            return value.key
        if isinstance(value, str):
            return ("@" if text.startswith("@") else "") + quoted(value) + suffix
        if isinstance(value, int):
            return hex(value) + (suffix or " : i64")
        if isinstance(value, dict):
            entries = [f"{quoted(name)} = {value[name].key()}" for name in sorted(value)]
            return "{" + ", ".join(entries) + "}"
        if isinstance(value, list) and text.startswith("["):
            return "[" + ", ".join([entry.key() for entry in value]) + "]"
        decimal = _DECIMAL.match(text)
        if decimal is not None:
            return float(decimal.group()).hex() + (suffix or " : f64")
        return _BLANKS.sub(r"\1" if '"' in text else "", text)  # A template is slow to fill.

    def spelled(self, alias: str) -> Attribute:
        """Return the same attribute under an alias."""
        copy = Attribute(alias, self.value, self.type)
        copy.resolved = self.resolved
        return copy

    def integers(self) -> list[int] | None:
        """Return its entries if it is an array of integers."""
        if not isinstance(self.value, list):
            return None
        found = [entry.value for entry in self.value if isinstance(entry.value, int)]
        return found if len(found) == len(self.value) else None


class AffineAttribute(Attribute):
    """An affine map (`results`) or an integer set (`constraints`) over `d0...` and `s0...`.

    One that a pass made has no `text`: it is printed in the style of `model`.
    """

    __slots__ = (
        "_is_sum_of_all", "constraints", "dim_count", "distributed", "is_set", "model", "names",
        "results",
    )  # fmt: skip

    def __init__(self, text: str, dim_count: int, symbol_count: int) -> None:
        super().__init__(text)
        self.dim_count = dim_count
        self.names = _names(dim_count, symbol_count)
        self.is_set = False
        self.results: list[Expr] = []
        self.constraints: list[Constraint] = []
        self.distributed = False  # Reading it multiplied a sum out.
        self.model: AffineAttribute | None = None
        self._is_sum_of_all: bool | None = None

    def _canonical_form(self) -> str:
        return f"affine_{'set' if self.is_set else 'map'}<{self.body()}>"

    def spelled(self, alias: str) -> AffineAttribute:
        """Return the same map or set under an alias."""
        copy = AffineAttribute(alias, self.dim_count, len(self.names) - self.dim_count)
        copy.resolved, copy.is_set, copy.distributed = self.resolved, self.is_set, self.distributed
        copy.results, copy.constraints = self.results, self.constraints
        return copy

    def expressions(self) -> list[Expr]:
        """Return the results of a map, or the left sides of a set's constraints."""
        return [constraint.expr for constraint in self.constraints] if self.is_set else self.results

    def is_sum_of_all(self) -> bool:
        """Return whether it uses every dimension and symbol, and neither divides nor multiplies."""
        known = self._is_sum_of_all
        if known is None:
            keys: list[str] = []
            known = True
            for expr in self.expressions():
                for atom in expr.atoms:
                    known = known and not atom.operands
                    keys.append(atom.key)
            used = len(keys) if len(keys) < 2 else len(set(keys))
            known = self._is_sum_of_all = known and used == len(self.names)
        return known

    def bind(self, arguments: list[Expr]) -> dict[str, Expr]:
        """Return a substitution of `arguments` for its dimensions and symbols, in order."""
        return {name: arguments[index] for index, name in enumerate(self.names)}

    def styled_like(self, old: AffineAttribute) -> AffineAttribute:
        """Have this new attribute printed as `old` is, inline or under an alias, and return it."""
        self.model = old if old.text else old.model
        return self

    def body(self) -> str:
        """Return what goes between the brackets of `affine_map<...>` or `affine_set<...>`."""
        dims, symbols = self.names[: self.dim_count], self.names[self.dim_count :]
        header = f"({', '.join(dims)})" + (f"[{', '.join(symbols)}]" if symbols else "")
        if self.is_set:
            return f"{header} : ({', '.join([write_constraint(c) for c in self.constraints])})"
        return f"{header} -> ({', '.join([write_expr(result, {}) for result in self.results])})"


_name_lists: Final[dict[object, list[str]]] = {}
_identities: Final[dict[int, AffineAttribute]] = {}


def _names(dim_count: int, symbol_count: int) -> list[str]:
    key: object = (dim_count, symbol_count) if symbol_count else dim_count
    names = _name_lists.get(key)
    if names is None:
        names = [f"d{k}" for k in range(dim_count)] + [f"s{k}" for k in range(symbol_count)]
        _name_lists[key] = names
    return names


def affine_map(dim_count: int, symbol_count: int, results: list[Expr]) -> AffineAttribute:
    """Return the map with these results, which are over `d0...` and `s0...`."""
    made = AffineAttribute("", dim_count, symbol_count)
    made.results = results
    return made


def affine_set(dim_count: int, symbol_count: int, constraints: list[Constraint]) -> AffineAttribute:
    """Return the set with these constraints, which are over `d0...` and `s0...`."""
    made = AffineAttribute("", dim_count, symbol_count)
    made.is_set, made.constraints = True, constraints
    return made


def constant_map(value: int) -> AffineAttribute:
    """Return `() -> (value)`."""
    return affine_map(0, 0, [constant(value)])


def identity_map(rank: int) -> AffineAttribute:
    """Return `(d0, d1, ...) -> (d0, d1, ...)`, as one object for each rank."""
    found = _identities.get(rank)
    if found is None:
        found = _identities[rank] = affine_map(rank, 0, [positional("d", k) for k in range(rank)])
    return found


def flags_of(attribute: Attribute | None) -> set[str]:
    """Return the words in `fastmath<nnan, ninf>` and the like, with `fast` spelled out."""
    flags = set() if attribute is None else set(_FLAG_WORDS.findall(attribute.resolved))
    return set(FAST_MATH) if "fast" in flags else flags - {"none"}


def integer_attribute(value: int, type_: Type | None = None) -> Attribute:
    """Return `4`, or `4 : i32`."""
    return Attribute(str(value) if type_ is None else f"{value} : {type_}", value, type_)


def array_attribute(entries: list[Attribute]) -> Attribute:
    """Return `[a, b]`."""
    return Attribute(str(entries), entries)


def integer_array(values: list[int]) -> Attribute:
    """Return `[1, 2]`."""
    return array_attribute([integer_attribute(value) for value in values])


def dictionary_attribute(entries: dict[str, Attribute]) -> Attribute:
    """Return `{name = value, ...}`."""
    texts = [f"{bare_or_quoted(name)} = {entry}" for name, entry in entries.items()]
    return Attribute("{" + ", ".join(texts) + "}", entries)


def type_attribute(type_: Type) -> Attribute:
    """Return the attribute that holds a type."""
    made = Attribute(type_.text, type_)
    made.resolved = type_.key
    return made


def string_attribute(text: str) -> Attribute:
    """Return `"text"`."""
    return Attribute(quoted(text), text)


def symbol_attribute(name: str) -> Attribute:
    """Return `@name`."""
    return Attribute("@" + bare_or_quoted(name), name)


def quoted(text: str) -> str:
    """Return the string literal that stands for `text`."""
    return '"' + _NEEDS_ESCAPE.sub(lambda found: f"\\{ord(found[0]):02X}", text) + '"'


def bare_or_quoted(name: str) -> str:
    """Return the spelling of the name of a symbol or an attribute."""
    return name if _BARE_NAME.fullmatch(name) else quoted(name)


def unquoted(literal: str) -> str:
    """Return the text that a string literal stands for. A bare name stands for itself."""
    text = literal[1:-1] if literal.startswith('"') else literal
    if "\\" not in text:
        return text
    data = _ESCAPE.sub(_escaped_byte, text.encode("utf-8", "surrogateescape"))
    return data.decode("utf-8", "surrogateescape")


def _escaped_byte(found: re.Match[bytes]) -> bytes:
    code = found[1]
    return bytes([int(code, 16)]) if len(code) == 2 else {b"n": b"\n", b"t": b"\t"}.get(code, code)


UNIT: Final = Attribute("unit")
SYMBOL_MAP: Final = affine_map(0, 1, [positional("s", 0)])  # It stands for a plain operand.
