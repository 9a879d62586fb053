"""Finds the numbers that programs mention, since their behaviour is apt to change near those."""

from __future__ import annotations

import math
from collections import Counter

from polyir.affine.expr import Expr
from polyir.compare.check.adapter import global_type
from polyir.compare.structure.adapter import is_global
from polyir.compare.structure.outline_text import dense_bits
from polyir.ir.attributes import AffineAttribute, Attribute
from polyir.ir.core import Op
from polyir.ir.floats import format_of
from polyir.ir.literals import Number, from_bits, number_of, signed, spelled_numbers, to_bits
from polyir.ir.resources import ResourceAttribute
from polyir.ir.traits import CONSTANT
from polyir.ir.types import Type

_SMALL_TABLE = 13  # The sweep of an index argument reaches every element of such a table.


def constants_in(units: list[Op]) -> list[Number]:
    """Return the finite numbers in these ops, the rarest first.

    Given both programs, a number that only one of them has thus comes early.
    """
    found = [number for unit in units for op in unit.walk() for number in _numbers_in(op)]
    counts = Counter([number for number in found if type(number) is int or math.isfinite(number)])
    return sorted(counts, key=lambda number: (counts[number] % 2 == 0, counts[number]))


def extents_in(units: list[Op]) -> list[int]:
    """Return the sizes and bounds beyond which these ops may act otherwise, the rarest first.

    They are the integers of `constants_in`, and those in maps, sets and the steps of loops.
    """
    found: list[Number] = []
    for op in [op for unit in units for op in unit.walk()]:
        found += _numbers_in(op)
        if roles := op.loop():
            found += [step for step in roles.steps if isinstance(step, int)]
        for each in op.attributes.values():
            if isinstance(each, AffineAttribute):
                found += [number for expr in each.expressions() for number in _numbers_of(expr)]
    counts = Counter([abs(number) for number in found if type(number) is int and abs(number) > 2])
    # Of equally rare numbers the large come first, as ordinary inputs pass the small ones.
    return sorted(counts, key=lambda n: (counts[n] % 2 == 0, n < _SMALL_TABLE, counts[n]))


def _numbers_of(expr: Expr) -> list[int]:
    """Return an expression's numbers, and the periods of its divisions, which multiply."""
    found = [expr.constant, *expr.coefficients]
    for atom in expr.atoms:
        found += [number for operand in atom.operands for number in _numbers_of(operand)]
        if atom.depth > 1:
            inner = [each.divisor or 1 for each in atom.operands[0].all_atoms().values()]
            found.append(atom.divisor * math.prod(inner))
    if expr.constant:  # As in `i floordiv 16 - 4`, which changes its sign at 64.
        found += [expr.constant * atom.divisor for atom in expr.atoms]
    return found


def _literal_of(op: Op) -> tuple[Attribute, Type] | None:
    """Return the value and the type of a constant op, or the initial ones of a global."""
    if is_global(op) and "initial_value" in op.attributes:
        return op.attributes["initial_value"], global_type(op)
    if op.has(CONSTANT) and "value" in op.attributes:
        return op.attributes["value"], op.results[0].type
    return None


def _numbers_in(op: Op) -> list[Number]:
    if found := _literal_of(op):
        literal, type_ = found
        if type_.element is None:
            return [number for number in [number_of(literal, type_)] if number is not None]
        size, is_blob = math.prod(type_.shape or ()), isinstance(literal, ResourceAttribute)
        is_short = size <= _SMALL_TABLE or (len(literal.resolved) < 100 and not is_blob)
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


def replaced_tables(first: list[Op], second: list[Op]) -> list[Op]:
    """Return the large tables that only `second` has, where `first` alone has one of that type.

    Runs that agree may have missed the elements in which the two differ.
    """
    ours, theirs = _tables_in(first), _tables_in(second)
    replaced: list[Op] = []
    for type_ in [type_ for type_ in theirs if type_ in ours]:
        if ours[type_].keys() != theirs[type_].keys():  # Only then are they worth decoding.
            old, new = [
                {
                    str(dense_bits(literal, type_) or literal.key()): op
                    for literal, op in side.items()
                }
                for side in (ours[type_], theirs[type_])
            ]
            replaced += [op for bits, op in new.items() if bits not in old and old.keys() - new]
    return replaced


def _tables_in(units: list[Op]) -> dict[Type, dict[Attribute, Op]]:
    tables: dict[Type, dict[Attribute, Op]] = {}
    for op in [op for unit in units for op in unit.walk()]:
        found = _literal_of(op)
        if found is not None and math.prod(found[1].shape or ()) > _SMALL_TABLE:
            tables.setdefault(found[1], {})[found[0]] = op
    return tables
