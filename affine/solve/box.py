"""Intervals for each column: propagation, and a bounded search for a point."""

from __future__ import annotations

from typing import Final

from polyir.affine.solve.rows import Row, content, divide, dot

NO_POINT: Final[Row] = []  # A real point starts with 1.
_PROPAGATION_ROUNDS: Final = 6


class Box:
    """A lower and an upper bound for each column; None where there is none."""

    __slots__ = ("lower", "narrowed", "upper")

    def __init__(self, lower: list[int | None], upper: list[int | None]) -> None:
        self.lower = lower
        self.upper = upper
        self.narrowed = False

    def with_range(self, column: int, low: int | None, high: int | None) -> Box:
        """Return a copy in which one column has these bounds."""
        box = Box(self.lower.copy(), self.upper.copy())
        box.lower[column] = low
        box.upper[column] = high
        return box

    def restrict(self, column: int, coefficient: int, rest: int) -> bool:
        """Require `coefficient * x + rest >= 0`, and return whether any value is left."""
        low, high = self.lower[column], self.upper[column]
        if coefficient > 0:
            bound = -(rest // coefficient)
            if low is None or bound > low:
                self.lower[column] = bound
                self.narrowed = True
                return high is None or bound <= high
        else:
            bound = rest // -coefficient
            if high is None or bound < high:
                self.upper[column] = bound
                self.narrowed = True
                return low is None or low <= bound
        return True

    def absorb(self, rows: list[Row]) -> list[Row] | None:
        """Take in the rows on one column. Return the others, or None if the rows conflict."""
        others: list[Row] = []
        for row in rows:
            used = last = 0
            for column in range(1, len(row)):
                if row[column]:
                    used += 1
                    last = column
            if used > 1:
                divide(row, content(row))
                others.append(row)
            elif not (self.restrict(last, row[last], row[0]) if used else row[0] >= 0):
                return None
        return others

    def propagate(self, rows: list[Row]) -> bool:
        """Narrow the box by each inequality, and return False if no point is left."""
        for _ in range(_PROPAGATION_ROUNDS):
            self.narrowed = False
            for row in rows:
                if not self._narrow_by(row):
                    return False
            if not self.narrowed:
                break
        return True

    def _narrow_by(self, row: Row) -> bool:
        """Narrow by one row: each term must make up for the others at their largest."""
        largest, unbounded = row[0], 0
        for column in range(1, len(row)):
            coefficient = row[column]
            if coefficient:
                bound = self.upper[column] if coefficient > 0 else self.lower[column]
                if bound is not None:
                    largest += coefficient * bound
                elif unbounded:
                    return True
                else:
                    unbounded = column
        if unbounded:
            return self.restrict(unbounded, row[unbounded], largest)
        if largest < 0:
            return False
        for column in range(1, len(row)):
            coefficient = row[column]
            if coefficient:
                bound = self.upper[column] if coefficient > 0 else self.lower[column]
                assert bound is not None
                self.restrict(column, coefficient, largest - coefficient * bound)
        return True

    def smallest_point(self) -> Row:
        """Return the point nearest the origin, which makes for a readable witness."""
        point = [0] * len(self.lower)
        point[0] = 1
        for column in range(1, len(point)):
            low, high = self.lower[column], self.upper[column]
            if low is not None and low > 0:
                point[column] = low
            elif high is not None and high < 0:
                point[column] = high
        return point

    def rows(self) -> list[Row]:
        """Return the bounds as inequalities."""
        rows: list[Row] = []
        for column in range(1, len(self.lower)):
            for sign, bound in ((1, self.lower[column]), (-1, self.upper[column])):
                if bound is not None:
                    row = [0] * len(self.lower)
                    row[0], row[column] = -sign * bound, sign
                    rows.append(row)
        return rows


def search(start: Box, rows: list[Row], order: list[int], steps: int) -> Row | None:
    """Return a point of `start` that meets `rows`, NO_POINT, or None if the steps run out.

    Fixes columns in `order`, or as failing rows suggest if that is empty. The boxes on the
    stack always cover every solution, so an empty stack is a proof.
    """
    stack = [start]
    for _ in range(steps):
        box = stack.pop()
        if box.propagate(rows):
            point = box.smallest_point()
            failing = _first_failing(rows, point)
            if failing is None:
                return point
            column = _column_to_fix(box, failing, order)
            if column:
                _push_parts(stack, box, column, point[column])
        if not stack:
            return NO_POINT
    return None


def _first_failing(rows: list[Row], point: Row) -> Row | None:
    for row in rows:
        if dot(row, point) < 0:
            return row
    return None


def _column_to_fix(box: Box, failing: Row, order: list[int]) -> int:
    """Return the column to branch on, or 0 if all those of the failing row are fixed."""
    best, narrowest = 0, -1
    for column in range(1, len(failing)):
        if failing[column]:
            low, high = box.lower[column], box.upper[column]
            if low is None or high is None:
                best = best or column
            elif low < high and (narrowest < 0 or high - low < narrowest):
                best, narrowest = column, high - low
    if best:
        for column in order:
            if box.lower[column] is None or box.lower[column] != box.upper[column]:
                return column
    return best


def _push_parts(stack: list[Box], box: Box, column: int, value: int) -> None:
    """Split around `value`, which is tried first. Halving lets propagation discard a lot."""
    low, high = box.lower[column], box.upper[column]
    if low is None or low < value:
        stack.append(box.with_range(column, low, value - 1))
    if high is not None and high - value > 4:
        middle = (value + high) // 2
        stack.append(box.with_range(column, middle + 1, high))
        high = middle
    if high is None or value < high:
        stack.append(box.with_range(column, value + 1, high))
    stack.append(box.with_range(column, value, value))
