"""Finds the numbers that programs mention, since their behaviour is apt to change near those."""

from __future__ import annotations

import math
from collections import Counter

from polyir.compare.check.adapter import global_type
from polyir.compare.structure.adapter import is_global
from polyir.ir.core import Op
from polyir.ir.floats import format_of
from polyir.ir.literals import Number, from_bits, number_of, signed, spelled_numbers, to_bits
from polyir.ir.traits import CONSTANT
from polyir.ir.types import Type

_MAX_FROM_A_TABLE = 16


def constants_in(units: list[Op]) -> list[Number]:
    """Return the finite numbers in these ops, the rarest first.

    Given both programs, a number that only one of them has thus comes early.
    """
    found = [number for unit in units for op in unit.walk() for number in _numbers_in(op)]
    counts = Counter([number for number in found if type(number) is int or math.isfinite(number)])
    return sorted(counts, key=lambda number: (counts[number] % 2 == 0, counts[number]))


def _numbers_in(op: Op) -> list[Number]:
    if is_global(op) or op.has(CONSTANT):
        literal = op.attributes.get("initial_value" if is_global(op) else "value")
        type_ = global_type(op) if is_global(op) else op.results[0].type
        if literal is None:
            return []
        if type_.element is None:
            return [number for number in [number_of(literal, type_)] if number is not None]
        size = math.prod(type_.shape or ())
        is_short = size <= _MAX_FROM_A_TABLE or len(literal.resolved) < 100
        return (spelled_numbers(literal, type_.element, size) or []) if is_short else []
    if condition := op.condition():
        return [abs(expr.constant) for expr in condition.attribute.expressions()]
    if len(op.successors) + len(op.regions) > 1:  # A switch lists its cases.
        return [case for each in op.attributes.values() for case in each.integers() or ()]
    return []


def neighbour(number: Number, step: int, type_: Type) -> Number:
    """Return the value of a type that is nearest to `number`, or `step` places from that."""
    floats = format_of(type_)
    if floats is None:
        return signed(int(number) + step, type_.width)
    nearest = floats.from_integer(number) if isinstance(number, int) else floats.round(number)
    if not nearest:
        return step * floats.from_bits(1)
    return from_bits(to_bits(nearest, type_) + step, type_)
