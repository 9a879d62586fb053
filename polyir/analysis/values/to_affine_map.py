"""From expressions over a model's variables back to maps and sets that MLIR can spell."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from polyir.affine.conditions import Condition, Constraint
from polyir.affine.expr import Expr, is_semi_affine
from polyir.analysis.values.affine_rules import is_valid_symbol
from polyir.analysis.values.integer_model import IntegerModel, atoms_of
from polyir.ir.core import Application, Value
from polyir.ir.editing.applications import MapOperands

LARGEST_INDEX: Final = (1 << 63) - 1
LARGEST_SAFE: Final = (1 << 62) - 1  # This leaves room for the offsets that are added later.


def is_spellable(exprs: list[Expr], largest: int = LARGEST_SAFE) -> bool:
    """Return whether the expressions are affine, with numbers that fit an index."""
    atoms = atoms_of(exprs).values()
    return has_small_numbers(exprs, largest) and not any(is_semi_affine(atom) for atom in atoms)


def is_linear(formula: Expr | Condition) -> bool:
    """Return whether an expression or a condition multiplies and divides by constants only."""
    return not any(is_semi_affine(atom) for atom in formula.all_atoms().values())


def has_small_numbers(exprs: list[Expr], largest: int) -> bool:
    """Return whether no constant or coefficient, at any depth, is beyond `largest`."""
    for expr in subexpressions(exprs):
        if abs(expr.constant) > largest or any(abs(c) > largest for c in expr.coefficients):
            return False
    return True


def subexpressions(exprs: list[Expr]) -> list[Expr]:
    """Return the expressions, and the operands of every division and product in them."""
    return exprs + [operand for atom in atoms_of(exprs).values() for operand in atom.operands]


class MapSpeller:
    """Turns a model's variables into the dimensions and symbols of new maps and sets.

    An operand of an application in `like` keeps its role. Any other value is a dimension, unless
    it is certainly a symbol; the caller knows it to be a valid one where the map will stand.
    """

    def __init__(self, model: IntegerModel, like: Sequence[Application] = ()) -> None:
        self._model = model
        self.dims = {v for each in like for v in each.operands[: each.attribute.dim_count]}
        self.symbols = {v for each in like for v in each.operands[each.attribute.dim_count :]}

    def map(self, exprs: list[Expr], order: list[Value] | None = None) -> Application:
        """Return the map of `exprs`. `order` lists its operands; by default, as they occur."""
        operands, names = self._operands(exprs, order)
        return operands.map([expr.substitute(names) for expr in exprs])

    def set(self, constraints: list[Constraint], order: list[Value] | None = None) -> Application:
        """Return the set of `constraints`. `order` is as for `map`."""
        operands, names = self._operands([each.expr for each in constraints], order)
        return operands.set([each.substitute(names) for each in constraints])

    def _operands(
        self, exprs: list[Expr], order: list[Value] | None
    ) -> tuple[MapOperands, dict[str, Expr]]:
        operands, names = MapOperands(), dict[str, Expr]()
        for value in self._model.values_in(exprs) if order is None else order:
            is_symbol = value in self.symbols or (value not in self.dims and is_valid_symbol(value))
            names[self._model.variable(value).atoms[0].key] = operands.add(value, is_symbol)
        return operands, names
