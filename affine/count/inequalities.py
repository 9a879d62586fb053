"""Lists of rows, where a row is an expression that is at least 0."""

from __future__ import annotations

from typing import NamedTuple

from polyir.affine.count.effort import Effort
from polyir.affine.expr import Expr
from polyir.affine.solve.solver import Point


class Slab(NamedTuple):
    """The region `0 <= row < size`. The row `ceiling` is its other side."""

    size: int
    row: Expr
    ceiling: Expr


def direction(row: Expr, sign: int) -> tuple[object, ...]:
    """Return what `sign * row` shares with the rows that differ from it by a constant."""
    parts: list[object] = []
    for index, atom in enumerate(row.atoms):
        parts.append(atom.key)
        parts.append(sign * row.coefficients[index])
    return tuple(parts)


def violated(row: Expr) -> Expr:
    """Return the row that holds exactly where this one fails."""
    return row.scaled(-1).shifted(-1)


def involves(row: Expr, names: list[str]) -> bool:
    """Return whether one of the names is a term of the row."""
    return any(atom.key in names for atom in row.atoms)


def tightened(rows: list[Expr]) -> list[Expr] | None:
    """Return the strongest row in each direction, reduced, or None if they plainly conflict."""
    best: dict[tuple[object, ...], Expr] = {}
    for row in rows:
        if row.atoms:
            common = row.content()
            row = row.divided(common) if common > 1 else row
            key = direction(row, 1)
            if key not in best or row.constant < best[key].constant:
                best[key] = row
        elif row.constant < 0:
            return None
    for row in best.values():
        opposite = best.get(direction(row, -1)) if row.coefficients[0] < 0 else None
        if opposite is not None and row.constant + opposite.constant < 0:
            return None
    return list(best.values())


def slabs_of(rows: list[Expr]) -> list[Slab]:
    """Return the pairs of opposite rows in a tightened list."""
    ceilings = {direction(row, -1): row for row in rows if row.coefficients[0] < 0}
    found: list[Slab] = []
    for row in rows:
        ceiling = ceilings.get(direction(row, 1)) if row.coefficients[0] > 0 else None
        if ceiling is not None:
            found.append(Slab(row.constant + ceiling.constant + 1, row, ceiling))
    return found


def without_implied(rows: list[Expr], suspects: list[Expr], effort: Effort) -> list[Expr]:
    """Drop each suspect in turn, if the assumptions and the other rows imply it."""
    for row in suspects:
        others = [other for other in rows if other is not row]
        if not effort.given and _has_free_side(row, others):
            continue
        if effort.point([*others, violated(row)]) is None:
            rows = others
    return rows


def _has_free_side(row: Expr, others: list[Expr]) -> bool:
    """Return whether moving one variable makes the row fail, and harms none of the others."""
    if row.depth() or any(other.depth() for other in others):
        return False
    for index, atom in enumerate(row.atoms):
        if all(other.coefficient(atom.key) * row.coefficients[index] <= 0 for other in others):
            return True
    return False


def completed(point: Point, names: list[str]) -> Point:
    """Return the values of `names` at a solver's point, which omits those that do not matter."""
    return {name: point.get(name, 0) for name in names}
