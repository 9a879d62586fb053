"""Settles easy systems of rows without isl. It only ever returns proofs.

For `0 <= i < 8, i = 4q, 1 <= i - 4r <= 3`: the equality replaces `i`, dividing by 4 turns
the last rows into `q - r >= 1` and `q - r <= 0`, and propagation finds that they conflict.
"""

from __future__ import annotations

from typing import Final

from polyir.affine.solve.box import NO_POINT, Box, search
from polyir.affine.solve.elimination import Projection, Substitutions, hidden_equalities
from polyir.affine.solve.rows import Row

MAX_CELLS: Final = 400_000  # Beyond this many entries, the work could outlast a time limit.
_SEARCH_CELLS: Final = 100_000


def presolve(equalities: list[Row], inequalities: list[Row], width: int) -> Row | None:
    """Return an integer point, NO_POINT if there is none, or None if that is undecided.

    The rows are overwritten.
    """
    substitutions = Substitutions()
    while substitutions.eliminate(equalities, inequalities):
        box = Box([None] * width, [None] * width)
        rows = box.absorb(inequalities)
        if rows is None:
            break
        point = search(box, rows, [], min(width + 2, _steps(rows, width)))
        if point is None:
            inequalities = rows + box.rows()
            equalities = hidden_equalities(inequalities)
            if equalities:
                continue
            point = _search_projection(box, inequalities, width)
        return substitutions.undo(point) if point else point
    return NO_POINT


def _search_projection(box: Box, rows: list[Row], width: int) -> Row | None:
    projection = Projection(rows, width)
    remaining = None if projection.is_empty else box.absorb(projection.rows)
    if remaining is None:
        return NO_POINT
    return search(box, remaining, projection.order, _steps(remaining, width))


def _steps(rows: list[Row], width: int) -> int:
    return 2 + _SEARCH_CELLS // (width * (len(rows) + 8))
