"""Typed constructors for the scf ops."""

from __future__ import annotations

from polyir.dialects.scf.ops import SCF_CONDITION, SCF_FOR, SCF_IF, SCF_WHILE, SCF_YIELD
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


def while_loop(
    builder: OpBuilder, inits: tuple[Value, ...], tested: list[Value], entered: list[Value]
) -> Op:
    """Insert an `scf.while` whose two blocks are empty, and have these arguments."""
    made = builder.create(SCF_WHILE, inits, types_of(inits), regions=(tested, entered))
    made.blocks()[1].label = "^bb0"
    return made


def condition(builder: OpBuilder, flag: Value, passed: tuple[Value, ...]) -> None:
    """Insert the `scf.condition` that ends the first block of an `scf.while`."""
    builder.create(SCF_CONDITION, (flag, *passed))


def yield_(builder: OpBuilder, values: tuple[Value, ...]) -> None:
    """Insert an `scf.yield`."""
    builder.create(SCF_YIELD, values)
