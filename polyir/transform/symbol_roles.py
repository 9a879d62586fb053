"""Keeps each `affine.apply` valid when its operands turn into dimensions.

It takes any value for a symbol, even the counter of an `scf.for`, but not a valid dimension.
"""

from __future__ import annotations

from polyir.affine.expr import from_atom, is_semi_affine
from polyir.analysis.values.affine_rules import is_valid_symbol
from polyir.analysis.values.integer_model import atoms_of
from polyir.dialects.affine.build import set_applications
from polyir.ir.core import Application, MapResult, Op, Value
from polyir.ir.editing.applications import MapOperands
from polyir.ir.editing.rewriter import Rewriter
from polyir.ir.nesting import ops_with
from polyir.ir.traits import AFFINE_OPERANDS
from polyir.ir.types import INDEX
from polyir.transform.validity import OperandRules


def demote_symbols(scope: Op, rewriter: Rewriter) -> None:
    """Turn into a dimension each symbol of an `affine.apply` that is valid only as one."""
    rules = OperandRules()
    for op, old in _applies(scope):
        roles = [k >= old.attribute.dim_count for k in range(len(old.operands))]
        kept = [
            role and not rules.is_mere_dimension(v)
            for role, v in zip(roles, old.operands, strict=True)
        ]
        if kept != roles:
            operands = MapOperands()
            names = old.attribute.bind(list(map(operands.add, old.operands, kept)))
            new = operands.map([old.attribute.results[0].substitute(names)])
            new.attribute.styled_like(old.attribute)
            set_applications(rewriter, op, [new])


def fragile_values(scope: Op) -> set[Value]:
    """Return the indices behind each false symbol that is in a product, and cannot be demoted."""
    pending: list[Value] = []
    for _, each in _applies(scope):
        atoms = atoms_of(each.attribute.results).values()
        within = atoms_of([from_atom(atom) for atom in atoms if is_semi_affine(atom)])
        symbols = list(zip(each.attribute.names, each.operands, strict=True))[
            each.attribute.dim_count :
        ]
        pending += [value for name, value in symbols if name in within]
    found: set[Value] = set()
    for value in pending:  # The list grows as we go.
        if value not in found and value.type == INDEX and not is_valid_symbol(value):
            found.add(value)
            pending += () if value.op is None else value.op.operands
    return found


def _applies(scope: Op) -> list[tuple[Op, Application]]:
    """Return each `affine.apply` that has symbols, with its map."""
    found: list[tuple[Op, Application]] = []
    for op in ops_with(AFFINE_OPERANDS, scope):
        meaning = op.integer()
        if meaning is not None and meaning[0] is MapResult.ONLY:
            if len(op.operands) > meaning[1].attribute.dim_count:
                found.append((op, meaning[1]))
    return found
