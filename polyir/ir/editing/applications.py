"""Makes affine maps and sets together with their operands."""

from __future__ import annotations

from polyir.affine.conditions import Constraint
from polyir.affine.expr import Expr
from polyir.affine.notation.mlir import positional
from polyir.ir.attributes import AffineAttribute, affine_map, affine_set
from polyir.ir.core import Application, Value


class MapOperands:
    """Numbers values as the dimensions and symbols of one map or set, in the order of arrival."""

    def __init__(self) -> None:
        self._dims: dict[Value, Expr] = {}
        self._symbols: dict[Value, Expr] = {}

    def add(self, value: Value, is_symbol: bool) -> Expr:
        """Return the dimension or the symbol that stands for `value`."""
        known = self._symbols if is_symbol else self._dims
        return known.setdefault(value, positional("s" if is_symbol else "d", len(known)))

    def absorb(self, application: Application) -> list[Expr]:
        """Add the operands of another map, in their roles, and return its results over them."""
        attribute, operands = application.attribute, enumerate(application.operands)
        names = attribute.bind([self.add(value, k >= attribute.dim_count) for k, value in operands])
        return [result.substitute(names) for result in attribute.results]

    def map(self, results: list[Expr]) -> Application:
        """Return the map with these results, applied to the values."""
        return self._applied(affine_map(len(self._dims), len(self._symbols), results))

    def set(self, constraints: list[Constraint]) -> Application:
        """Return the set with these constraints, applied to the values."""
        return self._applied(affine_set(len(self._dims), len(self._symbols), constraints))

    def _applied(self, attribute: AffineAttribute) -> Application:
        return Application(attribute, tuple(list(self._dims) + list(self._symbols)))
