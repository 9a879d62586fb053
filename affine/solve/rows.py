"""Constraints as rows of integers.

The row `[c, a1, a2]` stands for `c + a1*x1 + a2*x2`, and a point is `[1, x1, x2]`, so a
row's value is a dot product. Each division gets an existential column `q`, which the two
rows `0 <= dividend - divisor*q < divisor` pin down.
"""

from __future__ import annotations

from math import gcd

from polyir.affine.conditions import Constraint
from polyir.affine.expr import FLOORDIV, Atom, Expr, variable

Row = list[int]


class Columns:
    """An assignment of a column to each atom of some constraints. The `first` names lead."""

    __slots__ = ("_constraints", "_divisions", "_exprs", "_free", "_index", "width")

    def __init__(self, constraints: list[Constraint], first: list[str] | None = None) -> None:
        self._constraints = constraints
        self._exprs = [constraint.expr.canonical() for constraint in constraints]
        self._index: dict[str, int] = {}
        self._free: list[Atom] = []
        self._divisions: list[Atom] = []
        self.width = 1
        if first is not None:
            for name in first:
                self._add_atoms(variable(name))
        for expr in self._exprs:
            self._add_atoms(expr)

    def _add_atoms(self, expr: Expr) -> None:
        for atom in expr.atoms:
            if atom.key not in self._index:
                if atom.divisor:
                    self._add_atoms(atom.operands[0])
                    self._divisions.append(atom)
                else:
                    self._free.append(atom)
                self._index[atom.key] = self.width
                self.width += 1
                if atom.divisor and atom.kind != FLOORDIV:
                    self.width += 1  # A remainder needs a column for its quotient too.

    def _row(self, expr: Expr) -> Row:
        row = [0] * self.width
        row[0] = expr.constant
        for position, atom in enumerate(expr.atoms):
            row[self._index[atom.key]] = expr.coefficients[position]
        return row

    def cell_count(self) -> int:
        """Return about how many entries the rows have, without building them."""
        return self.width * (len(self._exprs) + 2 * len(self._divisions))

    def rows(self) -> tuple[list[Row], list[Row]]:
        """Return new rows for the equalities, and for the inequalities."""
        equalities: list[Row] = []
        inequalities: list[Row] = []
        for position, constraint in enumerate(self._constraints):
            row = self._row(self._exprs[position])
            (equalities if constraint.is_equality else inequalities).append(row)
        for atom in self._divisions:
            column = self._index[atom.key]
            remainder = self._row(atom.operands[0])
            remainder[column if atom.kind == FLOORDIV else column + 1] = -atom.divisor
            room = [-entry for entry in remainder]
            room[0] += atom.divisor - 1
            inequalities.append(remainder)
            inequalities.append(room)
            if atom.kind != FLOORDIV:
                definition = remainder.copy()
                definition[column] = -1
                equalities.append(definition)
        return equalities, inequalities

    def named(self, point: Row) -> dict[str, int]:
        """Return the values of the variables and semi-affine atoms at `point`."""
        return {atom.key: point[self._index[atom.key]] for atom in self._free}


def dot(row: Row, point: Row) -> int:
    """Return the value of a row at a point."""
    total = 0
    for column in range(len(row)):
        if row[column]:
            total += row[column] * point[column]
    return total


def content(row: Row) -> int:
    """Return the greatest common divisor of the coefficients, or 0 if all are zero."""
    common = 0
    for column in range(1, len(row)):
        entry = row[column]
        if entry == 1 or entry == -1:
            return 1
        if entry:
            common = gcd(common, entry) if common else abs(entry)
    return common


def divide(row: Row, divisor: int) -> None:
    """Divide in place. Rounding the constant down keeps an inequality's integer points."""
    if divisor > 1:
        for column in range(len(row)):
            row[column] //= divisor
