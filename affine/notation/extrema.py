"""Expands `min` and `max` in constraints: each is a variable at first, and then cases."""

from __future__ import annotations

from typing import Final

from polyir.affine.conditions import Condition, Constraint, all_of, any_of
from polyir.affine.expr import Expr, variable
from polyir.support.errors import LimitError

_MAX_CASES: Final = 5000
_MAX_PER_CONSTRAINT: Final = 50


class Extrema:
    """The calls of `min` and `max` that have been read, by the variables that stand for them."""

    def __init__(self) -> None:
        self._calls: dict[str, tuple[int, list[Expr]]] = {}
        self._cases = 0

    def stand_in(self, is_minimum: bool, values: list[Expr]) -> Expr:
        """Return a new variable that stands for the minimum or the maximum of `values`."""
        name = f"?m{len(self._calls):09}"  # An outer call sorts after those within it.
        self._calls[name] = (1 if is_minimum else -1, values)
        return variable(name)

    def expand(self, constraint: Constraint) -> Condition:
        """Return an equivalent condition in which cases replace the stand-in variables."""
        self._cases = 0
        return self._expand(constraint, 0)

    def _expand(self, constraint: Constraint, depth: int) -> Condition:
        pending = [name for name in constraint.variables() if name in self._calls]
        if not pending:
            return constraint
        name = max(pending)
        sign, values = self._calls[name]
        self._cases += len(values)
        if self._cases > _MAX_CASES or depth > _MAX_PER_CONSTRAINT:
            raise LimitError("this comparison has too many calls of min and max")
        cases = [self._expand(constraint.substitute({name: v}), depth + 1) for v in values]
        if not constraint.is_equality and not constraint.expr.divides_or_multiplies(name):
            # `x <= min(a, b)` needs both, and `x >= min(a, b)` either.
            return all_of(cases) if sign * constraint.expr.coefficient(name) > 0 else any_of(cases)
        for index, value in enumerate(values):
            gaps = [other.minus(value).scaled(sign) for other in values if other is not value]
            chosen = [self._expand(Constraint(gap, False), depth + 1) for gap in gaps]
            cases[index] = all_of([*chosen, cases[index]])
        return any_of(cases)
