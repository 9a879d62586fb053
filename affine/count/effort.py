"""What the stages of one count share: the solver, the assumptions, and a budget of steps."""

from __future__ import annotations

from typing import Final

from polyir.affine.conditions import Condition, Constraint
from polyir.affine.count.errors import OverBudgetError
from polyir.affine.expr import Atom, Expr
from polyir.affine.solve.solver import Point, Solver
from polyir.support.runtime import check_deadline

UNLIMITED: Final = 1 << 60


class Effort:
    """The state of one count.

    A step is about ten microseconds of interpreted work. Steps rather than the clock choose
    between ways of counting, so that a set gets the same formula on every machine.
    """

    def __init__(self, solver: Solver, given: list[Condition]) -> None:
        self.solver = solver
        self.given = given
        self.given_rows: list[Expr] = []  # These are the assumptions that are plain constraints.
        for condition in given:
            if isinstance(condition, Constraint):
                row = condition.expr.canonical()
                self.given_rows.extend([row, row.scaled(-1)] if condition.is_equality else [row])
        self.atoms: dict[str, Atom] = {}  # Polynomials mention only these.
        self.spent = 0
        self.decompositions = 0  # How many polytopes were counted by their cones.
        self._limit = UNLIMITED

    def allow(self, steps: int) -> None:
        """Set how many more steps may be spent."""
        self._limit = self.spent + steps

    def spend(self, steps: int) -> None:
        """Raise OverBudgetError if the steps run out, and UndecidedError if the time does."""
        check_deadline(self.solver.deadline)
        self.spent += steps
        if self.spent > self._limit:
            raise OverBudgetError

    def point(self, rows: list[Expr]) -> Point | None:
        """Return a point at which the assumptions hold and no row is negative, if there is one."""
        self.spend(4 + 2 * len(rows))
        return self.solver.find_point(as_conditions(rows) + self.given)


def as_conditions(rows: list[Expr]) -> list[Condition]:
    """Return the constraint `row >= 0` for each row."""
    return [Constraint(row, False) for row in rows]
