"""Typed constructors for the arith ops."""

from __future__ import annotations

from polyir.dialects.arith.ops import ARITH_CONSTANT
from polyir.ir.attributes import Attribute
from polyir.ir.builder import OpBuilder
from polyir.ir.core import Value


def constant(builder: OpBuilder, value: Attribute, name: str) -> Value:
    """Insert an `arith.constant`, or the `constant` of an older file. `value` has a type."""
    assert value.type is not None
    made = builder.create(ARITH_CONSTANT, (), (value.type,), {"value": value}, name)
    if not builder.version.has_arith():
        made.name = "constant"
    return made.results[0]
