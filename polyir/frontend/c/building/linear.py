"""Integers as sums of others, read from ops that are still being built, where no facts hold yet."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

from polyir.affine.intervals import Interval
from polyir.dialects.arith.ops import constant_value
from polyir.frontend.ranges import span_of
from polyir.frontend.types import Kind, ScalarType
from polyir.ir.attributes import flags_of
from polyir.ir.core import Value

_FACTORS = {"arith.addi": 1, "arith.subi": -1}
_SIGNS = {"arith.extsi": True, "arith.index_cast": True}
_SIGNS |= {"arith.extui": False, "arith.index_castui": False}
_MAX_DEPTH = 12


class Leaf(NamedTuple):
    """A value, read as a signed or as an unsigned number."""

    value: Value
    is_signed: bool

    @property
    def type(self) -> ScalarType:
        """The type that it is read in."""
        kind = Kind.INDEX if self.value.type.key == "index" else Kind.INT
        return ScalarType(kind, self.value.type.width, self.is_signed)


class Linear(NamedTuple):
    """A constant plus multiples of leaves."""

    terms: dict[Leaf, int]
    constant: int = 0

    def plus(self, other: Linear, factor: int = 1) -> Linear:
        """Return `self + factor * other`."""
        terms = dict(self.terms)
        for leaf, coefficient in other.terms.items():
            terms[leaf] = terms.get(leaf, 0) + factor * coefficient
        return Linear(
            {k: n for k, n in terms.items() if n}, self.constant + factor * other.constant
        )

    def span(self) -> Interval:
        """Return the least and the greatest that it can be, by the types of its leaves."""
        ends = [sorted(n * end for end in span_of(leaf.type)) for leaf, n in self.terms.items()]
        return self.constant + sum(e[0] for e in ends), self.constant + sum(e[1] for e in ends)


class LinearReader:
    """Reads values as sums. Each of `aliases` stands for another value."""

    def __init__(self, aliases: Mapping[Value, Value]) -> None:
        self._aliases = aliases
        self.counting_up: set[Value] = set()  # These are never negative.

    def exact(self, value: Value, is_signed: bool, depth: int = _MAX_DEPTH) -> Linear:
        """Return a value as a signed or an unsigned number, through the ops that do not wrap."""
        value = self._aliases.get(value, value)
        leaf, op = Leaf(value, is_signed or value in self.counting_up), value.op
        if (number := constant_value(value)) is not None:
            return Linear({}, leaf.type._wrap(number))
        if op is None or not depth:
            return Linear({leaf: 1})
        if op.name in _SIGNS and op.operands[0].type.width <= value.type.width:
            source = self._aliases.get(op.operands[0], op.operands[0])
            if source.type.width == value.type.width:
                return self.exact(source, is_signed, depth - 1)
            if is_signed or not _SIGNS[op.name] or source in self.counting_up:
                return self.exact(source, _SIGNS[op.name], depth - 1)
        if ("nsw" if is_signed else "nuw") in flags_of(op.attributes.get("overflowFlags")):
            if found := _combined(value, lambda each: self.exact(each, is_signed, depth - 1)):
                return found
        return Linear({leaf: 1})

    def modular(self, value: Value, width: int, depth: int = _MAX_DEPTH) -> Linear:
        """Return a sum that has the same lowest `width` bits as a value."""
        value = self._aliases.get(value, value)
        op = value.op
        if (number := constant_value(value)) is not None:
            return Linear({}, number)
        if op is not None and depth:
            if op.name in _SIGNS or op.name == "arith.trunci":
                if op.operands[0].type.width >= width:
                    return self.modular(op.operands[0], width, depth - 1)
                return self.exact(op.operands[0], _SIGNS[op.name], depth - 1)
            if found := _combined(value, lambda each: self.modular(each, width, depth - 1)):
                return found
        return Linear({Leaf(value, True): 1})


def _combined(value: Value, read: Callable[[Value], Linear]) -> Linear | None:
    op = value.op
    assert op is not None
    if op.name in _FACTORS:
        return read(op.operands[0]).plus(read(op.operands[1]), _FACTORS[op.name])
    if op.name == "arith.muli":
        first, second = sorted(map(read, op.operands), key=lambda each: len(each.terms))
        return None if first.terms else Linear({}).plus(second, first.constant)
    return None
