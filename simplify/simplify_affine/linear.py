"""A fast path for `simplify-affine`: most maps, and most of those that they absorb, are plain sums.

Composing those needs no facts, as it makes no new product and there is no divider to remove.
"""

from __future__ import annotations

from typing import Final

from polyir.affine.expr import Expr, has_short_numbers
from polyir.affine.notation.mlir import positional
from polyir.analysis.values.affine_rules import boundary_of, is_valid_symbol
from polyir.ir.attributes import AffineAttribute, affine_map
from polyir.ir.core import Application, Op, Value

_MAX_OPERANDS: Final = 5  # Its square is within the general limit on terms.


class SumComposer:
    """Composes the maps of one function. `absorbable` has the map of each value that may go."""

    def __init__(self, absorbable: dict[Value, Application]) -> None:
        self._absorbable = absorbable
        self._latest: dict[tuple[Value, ...], tuple[Op, AffineAttribute, Application]] = {}

    def composed(self, op: Op, old: Application) -> Application | None:
        """Return what `MapRewriter` would make of a map, or None if that is not plain."""
        latest = self._latest.get(old.operands)
        if latest is not None and latest[1] is old.attribute and latest[0].parent is op.parent:
            return latest[2]  # Accesses to one element come in runs, and then share one map.
        new = _composed(op, old, self._absorbable)
        if new is not None:
            self._latest[old.operands] = (op, old.attribute, new)
        return new


def _composed(op: Op, old: Application, absorbable: dict[Value, Application]) -> Application | None:
    attribute = old.attribute
    if attribute.is_set or not _is_plain(attribute):
        return None
    leaves: list[Value] = []
    for value in old.operands:
        if value not in absorbable and value not in leaves:
            leaves.append(value)
    arguments: dict[str, Expr] = {}
    for index, value in enumerate(old.operands):
        definition = absorbable.get(value)
        if definition is None:
            arguments[attribute.names[index]] = positional("d", leaves.index(value))
        elif _may_absorb(op, value, definition, absorbable):
            arguments[attribute.names[index]] = _over(leaves, definition)
        else:
            return None
    results: list[Expr] = []
    for expr in attribute.results:
        result = expr.substitute(arguments)
        if len(result.atoms) != _term_count(expr, arguments) or not has_short_numbers(result):
            return None
        results.append(result)
    return Application(affine_map(len(leaves), 0, results).styled_like(attribute), tuple(leaves))


def _is_plain(attribute: AffineAttribute) -> bool:
    if attribute.distributed or not attribute.dim_count == len(attribute.names) <= _MAX_OPERANDS:
        return False
    for expr in attribute.results:
        if not has_short_numbers(expr):
            return False
    return attribute.is_sum_of_all()


def _may_absorb(
    op: Op, value: Value, definition: Application, absorbable: dict[Value, Application]
) -> bool:
    if value.op is None or not _is_plain(definition.attribute):
        return False
    for operand in definition.operands:
        if operand in absorbable or is_valid_symbol(operand):
            return False
    if len(definition.operands) > 1 and len(set(definition.operands)) < len(definition.operands):
        return False
    is_near = not definition.operands or value.op.parent is op.parent
    return is_near or boundary_of(value.op) is boundary_of(op)


def _over(leaves: list[Value], definition: Application) -> Expr:
    """Return the result of a definition over the `leaves`, which gain its operands."""
    names: dict[str, Expr] = {}
    for index, value in enumerate(definition.operands):
        if value not in leaves:
            leaves.append(value)
        if leaves.index(value) != index:
            names[definition.attribute.names[index]] = positional("d", leaves.index(value))
    result = definition.attribute.results[0]
    return result.substitute(names) if names else result


def _term_count(expr: Expr, arguments: dict[str, Expr]) -> int:
    """Return how many terms composing gives if none meet, or -1 if it multiplies a sum out."""
    total = 0
    for index, atom in enumerate(expr.atoms):
        argument = arguments[atom.key]
        is_sum = len(argument.atoms) + (1 if argument.constant else 0) > 1
        if is_sum and abs(expr.coefficients[index]) > 1:
            return -1
        total += len(argument.atoms)
    return total
