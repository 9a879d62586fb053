"""Expands `min`, `max` and conditional values in constraints: first variables, and then cases."""

from __future__ import annotations

from typing import Final

from polyir.affine.conditions import Condition, Constraint, all_of, any_of
from polyir.affine.expr import Expr, variable
from polyir.support.errors import LimitError

_MAX_CASES: Final = 5000
_MAX_PER_CONSTRAINT: Final = 50


class Extrema:
    """The values with cases that have been read, by the variables that stand for them."""

    def __init__(self) -> None:
        self._calls: dict[str, tuple[int, list[Expr]]] = {}
        self._conditions: dict[str, list[Condition]] = {}
        self._cases = 0

    def stand_in(self, is_minimum: bool, values: list[Expr]) -> Expr:
        """Return a new variable that stands for the minimum or the maximum of `values`."""
        name = f"?m{len(self._calls):09}"  # An outer call sorts after those within it.
        self._calls[name] = (1 if is_minimum else -1, values)
        return variable(name)

    def choice(self, conditions: list[Condition], values: list[Expr]) -> Expr:
        """Return a new variable for the value whose condition holds. At most one of them does."""
        made = self.stand_in(False, values)
        self._conditions[made.atoms[0].key] = conditions
        return made

    def where_defined(self, value: Expr) -> Condition:
        """Return the condition under which an expression has a value: its cases may leave gaps."""
        parts: list[Condition] = []
        for name in [key for key in value.all_atoms() if key in self._calls]:
            inner = [self.where_defined(each) for each in self._calls[name][1]]
            if name in self._conditions:
                ways = [all_of([c, inner[k]]) for k, c in enumerate(self._conditions[name])]
                inner = [any_of(ways)]
            parts += inner
        return all_of(parts)

    def expand_unequal(self, gap: Expr) -> Condition:
        """Return the condition that `gap` has a value, and that this is not 0."""
        if not self._conditions:
            return self.expand(Constraint(gap, True)).negated()
        sides = [Constraint(gap.scaled(sign).shifted(-1), False) for sign in (1, -1)]
        return any_of([self.expand(side) for side in sides])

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
            raise LimitError("this comparison has too many calls of min and max, or other cases")
        cases = [self._expand(constraint.substitute({name: v}), depth + 1) for v in values]
        if name in self._conditions:
            return any_of([all_of([c, cases[k]]) for k, c in enumerate(self._conditions[name])])
        if not constraint.is_equality and not constraint.expr.divides_or_multiplies(name):
            # `x <= min(a, b)` needs both, and `x >= min(a, b)` either.
            return all_of(cases) if sign * constraint.expr.coefficient(name) > 0 else any_of(cases)
        for index, value in enumerate(values):
            gaps = [other.minus(value).scaled(sign) for other in values if other is not value]
            chosen = [self._expand(Constraint(gap, False), depth + 1) for gap in gaps]
            cases[index] = all_of([*chosen, cases[index]])
        return any_of(cases)
