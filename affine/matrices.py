"""Users' matrices, whose rows hold the coefficients and then the constant."""

from __future__ import annotations

import operator
from typing import Any

from polyir.affine.conditions import Condition, Constraint, conjunction
from polyir.affine.expr import Sum, variable
from polyir.affine.solve.presolver import MAX_CELLS, presolve
from polyir.affine.solve.rows import Row
from polyir.support.errors import ArgumentTypeError, SetError


class Matrices:
    """A private copy of some equalities and inequalities, which the presolver takes as it is."""

    __slots__ = ("_equalities", "_inequalities", "width")

    def __init__(self, equalities: Any, inequalities: Any) -> None:
        self.width = 0
        self._equalities = self._copied(equalities)
        self._inequalities = self._copied(inequalities)

    def _copied(self, matrix: Any) -> list[Row]:
        rows: list[Row] = []
        for given in matrix:
            entries: list[Any] = given.copy() if type(given) is list else list(given)
            if not entries or (self.width and len(entries) != self.width):
                raise SetError("each row needs a coefficient for each dimension, and a constant")
            self.width = len(entries)
            for index in range(len(entries)):
                if type(entries[index]) is not int:
                    entries[index] = _as_entry(entries[index])
            entries.insert(0, entries.pop())
            rows.append(entries)
        return rows

    def presolved(self) -> Row | None:
        """Return an integer point, NO_POINT if there is none, or None if that is undecided."""
        if not 0 < self.width * (len(self._equalities) + len(self._inequalities)) <= MAX_CELLS:
            return None
        equalities = [row.copy() for row in self._equalities]
        return presolve(equalities, [row.copy() for row in self._inequalities], self.width)

    def condition(self, dims: tuple[str, ...]) -> Condition:
        """Return the conjunction of the rows, with `dims` as the names of the columns."""
        constraints: list[Constraint] = []
        for rows, is_equality in ((self._equalities, True), (self._inequalities, False)):
            for row in rows:
                total = Sum()
                for index, name in enumerate(dims):
                    total.add(variable(name), row[index + 1])
                constraints.append(Constraint(total.finish().shifted(row[0]), is_equality))
        return conjunction(constraints)


def _as_entry(value: Any) -> int:
    try:
        return int(operator.index(value))
    except TypeError:
        raise ArgumentTypeError(f"a row holds integers, not {type(value).__name__}") from None
