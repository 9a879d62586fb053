"""Typed constructors for the scf ops."""

from __future__ import annotations

from polyir.dialects.scf.ops import SCF_FOR, SCF_IF
from polyir.ir.core import Op, Value
from polyir.ir.editing.builder import OpBuilder
from polyir.ir.syntax import types_of
from polyir.ir.types import Type


def loop(
    builder: OpBuilder, variable: Value, bounds: tuple[Value, ...], inits: tuple[Value, ...]
) -> Op:
    """Insert an `scf.for` with an empty body. `bounds` are the start, the end and the step."""
    arguments = [variable] + [Value("%carried", value.type) for value in inits]
    return builder.create(SCF_FOR, bounds + inits, types_of(inits), regions=(arguments,))


def bare_guard(builder: OpBuilder, condition: Value, types: tuple[Type, ...]) -> Op:
    """Insert an `scf.if` with an empty first branch, and no second."""
    return builder.create(SCF_IF, (condition,), types, regions=([], None))
