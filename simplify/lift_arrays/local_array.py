"""What lift-arrays knows of a local array, whatever its dialect."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache
from typing import Any

from polyir.dialects.arith import ARITH_CONSTANT
from polyir.dialects.complex import COMPLEX_CONSTANT
from polyir.ir import edit
from polyir.ir.attributes import Attribute
from polyir.ir.building import create
from polyir.ir.core import Op, OpDefinition, Value
from polyir.ir.literals import write_number
from polyir.ir.types import Type

Constant = Any  # a number, a pair for a complex one, a list for a table, or None if unknown
Lookup = Callable[[Value], Constant]
Locator = Callable[[Lookup], list[int] | None]


class DeclinedError(Exception):
    """The array stays. The message says why."""


class Use(Enum):
    READ = "read"
    WRITE = "write"
    ESCAPE = "escape"  # from here on, anything may read or write it
    FREE = "free"


@dataclass
class Access:
    """`locate` gives the indices of its one element; without it, it may touch any.

    `source` is what a write stores: an element, or else the whole array.
    """

    use: Use
    locate: Locator | None = None
    source: Value | None = None


class LocalArray:
    """An adapter fills `accesses` with every op that touches the array, through any pointer."""

    def __init__(self, allocation: Op, shape: tuple[int, ...], element: Type) -> None:
        self.allocation = allocation
        self.value = allocation.results[0]
        self.shape = shape
        self.size = math.prod(shape)
        self.element = element
        self.accesses: dict[Op, Access] = {}

    def ops(self, *uses: Use) -> list[Op]:
        return [op for op, access in self.accesses.items() if access.use in uses]

    def position(self, op: Op, lookup: Lookup) -> int | None:
        locate = self.accesses[op].locate
        indices = None if locate is None else locate(lookup)
        if indices is None:
            return None
        position = 0
        for index, size in zip(indices, self.shape, strict=True):
            if not 0 <= index < size:
                line = op.source.place(op.start)[0]
                raise DeclinedError(f"the index {index} on line {line} is out of range")
            position = position * size + index
        return position

    def require_support(self, reads: list[Op], escapes: bool) -> None:
        """Raises DeclinedError unless the rewrite can be spelled in this file."""
        raise NotImplementedError

    def become_constant(self, table: list[Constant], reads: list[Op], last_write: Op) -> Op:
        """Make `reads` read the table, and give the op that holds it."""
        raise NotImplementedError

    def initialise(self, table: list[Constant], after: Op, last_write: Op) -> None:
        """Fill the whole array with one op."""
        raise NotImplementedError


def place(
    definition: OpDefinition,
    before: Op,
    operands: tuple[Value, ...],
    type_: Type | None,
    attributes: dict[str, Attribute],
    name: str = "%table",
) -> Op:
    made = create(definition, before, operands, (type_,) if type_ else (), attributes, name)
    assert before.parent is not None
    edit.move(made, before.parent, before)
    return made


def place_after(op: Op, *made: Op) -> None:
    assert op.parent is not None
    for each in reversed(made):
        edit.move(each, op.parent, op.next)


def attribute_for(constant: Constant, type_: Type) -> Attribute:
    if type_.element is not None:
        return array_attribute(constant, type_.element)
    text = write_number(constant, type_)
    if type_.key == "i1":
        return Attribute(text, int(bool(constant)), type_)
    return Attribute(f"{text} : {type_.key}", constant if type(constant) is int else None, type_)


def array_attribute(constants: list[Constant], type_: Type) -> Attribute:
    entries = [attribute_for(constant, type_) for constant in constants]
    return Attribute(f"[{', '.join([entry.text for entry in entries])}]", entries)


def place_constant(constant: Constant, type_: Type, read: Op) -> Value:
    """It takes the name of the read that it replaces."""
    definition = ARITH_CONSTANT if type_.element is None else COMPLEX_CONSTANT
    attributes = {"value": attribute_for(constant, type_)}
    made = place(definition, read, (), type_, attributes, read.results[0].name)
    if definition is ARITH_CONSTANT and predates_arith(read.source.text):
        made.name = "constant"
    return made.results[0]


@lru_cache(maxsize=1)
def predates_arith(text: str) -> bool:
    spellings = ("= constant ", "std.constant")
    return "arith.constant" not in text and any(spelling in text for spelling in spellings)
