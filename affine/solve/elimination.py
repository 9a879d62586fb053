"""Removing columns from rows: exactly by equalities, and by Fourier-Motzkin projection."""

from __future__ import annotations

from typing import Final

from polyir.affine.solve.rows import Row, content, divide, dot

_MAX_PROJECTED_ROWS: Final = 300


class Substitutions:
    """Changes of variable, each `x[column] = x'[column] + delta . x'`.

    Each maps the integer points one to one, apart from dropping a column that an equality
    determines, so the new rows have a point exactly when the old ones do.
    """

    __slots__ = ("_columns", "_deltas")

    def __init__(self) -> None:
        self._columns: list[int] = []
        self._deltas: list[Row] = []

    def eliminate(self, equalities: list[Row], inequalities: list[Row]) -> bool:
        """Use up `equalities`, rewriting `inequalities` in place. Return False on a conflict."""
        while equalities:
            row = equalities[-1]
            common = content(row)
            if row[0] % common if common else row[0]:
                return False
            if not common:
                equalities.pop()
                continue
            divide(row, common)
            column = _smallest_coefficient(row)
            pivot = row[column]
            delta = [-(entry // pivot) for entry in row]
            if abs(pivot) == 1:
                equalities.pop()
            else:
                delta[column] = 0  # As in Euclid's algorithm, the other entries shrink.
            _substitute(equalities, column, delta)
            _substitute(inequalities, column, delta)
            self._columns.append(column)
            self._deltas.append(delta)
        return True

    def undo(self, point: Row) -> Row:
        """Turn a point of the new rows into one of the original rows, in place."""
        for step in range(len(self._columns) - 1, -1, -1):
            point[self._columns[step]] += dot(self._deltas[step], point)
        return point


def _smallest_coefficient(row: Row) -> int:
    best = smallest = 0
    for column in range(1, len(row)):
        size = abs(row[column])
        if size and (not best or size < smallest):
            best, smallest = column, size
    return best


def _substitute(rows: list[Row], column: int, delta: Row) -> None:
    for row in rows:
        factor = row[column]
        if factor:
            for index in range(len(row)):
                if delta[index]:
                    row[index] += factor * delta[index]


def strongest(rows: list[Row]) -> dict[tuple[int, ...], Row]:
    """Return, for each direction, the inequality that implies the others."""
    best: dict[tuple[int, ...], Row] = {}
    for row in rows:
        direction = tuple(row[1:])
        rival = best.get(direction)
        if rival is None or row[0] < rival[0]:
            best[direction] = row
    return best


def hidden_equalities(rows: list[Row]) -> list[Row]:
    """Return copies of the inequalities whose opposites hold too."""
    best = strongest(rows)
    found: list[Row] = []
    for direction, row in best.items():
        opposite = tuple([-entry for entry in direction])
        if opposite < direction and opposite in best and row[0] + best[opposite][0] == 0:
            found.append(row.copy())
    return found


class Projection:
    """Fourier-Motzkin elimination, stopped before it grows large.

    Every integer point meets every row in `rows`. If the elimination ran to its end, fixing
    columns in `order` meets no dead end over the rationals.
    """

    __slots__ = ("is_empty", "order", "rows")

    def __init__(self, rows: list[Row], width: int) -> None:
        self.rows: list[Row] = []
        self.order: list[int] = []
        self.is_empty = False
        remaining = list(strongest(rows).values())
        while remaining and not self.is_empty:
            column = _cheapest_column(remaining, width)
            if not column or len(self.rows) + len(remaining) > _MAX_PROJECTED_ROWS:
                self.order.clear()
                break
            self.order.append(column)
            remaining = self._project(remaining, column)
        self.rows.extend(remaining)
        self.order.reverse()

    def _project(self, rows: list[Row], column: int) -> list[Row]:
        lower = [row for row in rows if row[column] > 0]
        upper = [row for row in rows if row[column] < 0]
        kept = [row for row in rows if row[column] == 0]
        self.rows.extend(lower)
        self.rows.extend(upper)
        for below in lower:
            for above in upper:
                up, down = below[column], -above[column]
                row = [down * below[index] + up * above[index] for index in range(len(below))]
                common = content(row)
                if common:
                    divide(row, common)
                    kept.append(row)
                elif row[0] < 0:
                    self.is_empty = True
                    return []
        return list(strongest(kept).values())


def _cheapest_column(rows: list[Row], width: int) -> int:
    """Return the column whose elimination adds the fewest rows, or 0 if all add too many.

    One whose bounds on a side all have unit coefficients goes first: it projects exactly.
    """
    best = least = 0
    for column in range(1, width):
        lower = upper = 0
        unit_lower = unit_upper = True
        for row in rows:
            entry = row[column]
            if entry > 0:
                lower += 1
                unit_lower = unit_lower and entry == 1
            elif entry < 0:
                upper += 1
                unit_upper = unit_upper and entry == -1
        if (lower or upper) and lower * upper <= _MAX_PROJECTED_ROWS:
            cost = lower * upper - lower - upper + (0 if unit_lower or unit_upper else 16)
            if not best or cost < least:
                best, least = column, cost
    return best
