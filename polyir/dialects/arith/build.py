"""Typed constructors for the arith ops."""

from __future__ import annotations

from polyir.dialects.arith.ops import ARITH_CMPF, ARITH_CMPI, ARITH_CONSTANT, DEFINITIONS
from polyir.ir.attributes import Attribute
from polyir.ir.core import NO_ATTRIBUTES, Value
from polyir.ir.editing.builder import OpBuilder
from polyir.ir.types import FLOAT, Type, booleans_like

_INDEX_CAST = next(each for each in DEFINITIONS if each.name == "arith.index_cast")


def constant(
    builder: OpBuilder, value: Attribute, name: str, extra: dict[str, Attribute] = NO_ATTRIBUTES
) -> Value:
    """Insert an `arith.constant`, or the `constant` of an older file. `value` has a type."""
    assert value.type is not None
    made = builder.create(ARITH_CONSTANT, (), (value.type,), extra | {"value": value}, name)
    if not builder.version.has_arith():
        made.name = "constant"
    return made.results[0]


def compare(builder: OpBuilder, predicate: str, left: Value, right: Value, name: str) -> Value:
    """Insert an `arith.cmpi` or, for floats, an `arith.cmpf`. A predicate is a word: "slt"."""
    definition = ARITH_CMPF if left.type.scalar().kind == FLOAT else ARITH_CMPI
    attributes = {"predicate": Attribute(predicate, predicate)}
    return builder.value(definition, (left, right), booleans_like(left.type), attributes, name)


def index_cast(builder: OpBuilder, value: Value, type_: Type, name: str) -> Value:
    """Insert an `arith.index_cast`, or the `index_cast` of an older file."""
    made = builder.create(_INDEX_CAST, (value,), (type_,), name=name)
    if not builder.version.has_arith():
        made.name = "index_cast"
    return made.results[0]


def binary(builder: OpBuilder, kind: str, left: Value, right: Value, name: str) -> Value:
    """Insert an op of two operands of one type. `kind` is a word: "addi"."""
    definition = next(each for each in DEFINITIONS if each.name == "arith." + kind)
    return builder.value(definition, (left, right), left.type, name=name)
