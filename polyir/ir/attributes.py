"""Attributes: their spelling, and their meaning where polyir needs it."""

from __future__ import annotations

import re
from typing import Final

from polyir.affine.conditions import Constraint
from polyir.affine.expr import Expr, constant
from polyir.affine.notation.mlir import positional, write_constraint, write_expr
from polyir.ir.types import Type

RUNTIME: Final = -(1 << 63)  # in a list of offsets, sizes or strides: "an operand gives it"
_FLAG_WORDS: Final = re.compile(r"(?<=[<,])\s*(\w+)")


class Attribute:
    """Immutable. `value` is an int, a str, a Type, a list or a dict of attributes, or None.

    It is None for bodies that are only carried as text, such as `dense<...>`. `resolved` is
    the spelling that an alias stands for.
    """

    __slots__ = ("resolved", "text", "type", "value")

    def __init__(self, text: str, value: object = None, type_: Type | None = None) -> None:
        self.text = text
        self.resolved = text
        self.value = value
        self.type = type_

    def __repr__(self) -> str:
        return self.text

    def spelled(self, alias: str) -> Attribute:
        copy = Attribute(alias, self.value, self.type)
        copy.resolved = self.resolved
        return copy

    def integers(self) -> list[int] | None:
        """The entries of an array of integers."""
        if not isinstance(self.value, list):
            return None
        found = [entry.value for entry in self.value if isinstance(entry.value, int)]
        return found if len(found) == len(self.value) else None


class AffineAttribute(Attribute):
    """An affine map (`results`) or an integer set (`constraints`) over `d0...` and `s0...`.

    One that a pass made has no `text`: it is printed in the style of `model`.
    """

    __slots__ = ("constraints", "dim_count", "distributed", "is_set", "model", "names", "results")

    def __init__(self, text: str, dim_count: int, symbol_count: int) -> None:
        super().__init__(text)
        self.dim_count = dim_count
        self.names = _names(dim_count, symbol_count)
        self.is_set = False
        self.results: list[Expr] = []
        self.constraints: list[Constraint] = []
        self.distributed = False  # whether reading it multiplied a sum out
        self.model: AffineAttribute | None = None

    def spelled(self, alias: str) -> AffineAttribute:
        copy = AffineAttribute(alias, self.dim_count, len(self.names) - self.dim_count)
        copy.resolved, copy.is_set, copy.distributed = self.resolved, self.is_set, self.distributed
        copy.results, copy.constraints = self.results, self.constraints
        return copy

    def expressions(self) -> list[Expr]:
        return [constraint.expr for constraint in self.constraints] if self.is_set else self.results

    def bind(self, arguments: list[Expr]) -> dict[str, Expr]:
        return {name: arguments[index] for index, name in enumerate(self.names)}

    def body(self) -> str:
        """What goes between the brackets of `affine_map<...>` or `affine_set<...>`."""
        dims, symbols = self.names[: self.dim_count], self.names[self.dim_count :]
        header = f"({', '.join(dims)})" + (f"[{', '.join(symbols)}]" if symbols else "")
        if self.is_set:
            return f"{header} : ({', '.join([write_constraint(c) for c in self.constraints])})"
        return f"{header} -> ({', '.join([write_expr(result, {}) for result in self.results])})"


_name_lists: Final[dict[tuple[int, int], list[str]]] = {}
_identities: Final[dict[int, AffineAttribute]] = {}


def _names(dim_count: int, symbol_count: int) -> list[str]:
    names = _name_lists.get((dim_count, symbol_count))
    if names is None:
        names = [f"d{k}" for k in range(dim_count)] + [f"s{k}" for k in range(symbol_count)]
        _name_lists[dim_count, symbol_count] = names
    return names


def affine_map(dim_count: int, symbol_count: int, results: list[Expr]) -> AffineAttribute:
    made = AffineAttribute("", dim_count, symbol_count)
    made.results = results
    return made


def affine_set(dim_count: int, symbol_count: int, constraints: list[Constraint]) -> AffineAttribute:
    made = AffineAttribute("", dim_count, symbol_count)
    made.is_set, made.constraints = True, constraints
    return made


def constant_map(value: int) -> AffineAttribute:
    return affine_map(0, 0, [constant(value)])


def identity_map(rank: int) -> AffineAttribute:
    found = _identities.get(rank)
    if found is None:
        found = _identities[rank] = affine_map(rank, 0, [positional("d", k) for k in range(rank)])
    return found


def flags_of(attribute: Attribute | None) -> set[str]:
    """The words in `fastmath<nnan, ninf>` and the like."""
    return set() if attribute is None else set(_FLAG_WORDS.findall(attribute.resolved)) - {"none"}


def integer_attribute(value: int) -> Attribute:
    return Attribute(str(value), value)


def integer_array(values: list[int]) -> Attribute:
    return Attribute(str(values), [integer_attribute(value) for value in values])


UNIT: Final = Attribute("unit")
