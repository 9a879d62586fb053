"""A line of C++, with what is known of the variables in it."""

from __future__ import annotations

import re
from typing import NamedTuple

from polyir.codegen.tidy.expressions import NUMBER_TYPE

WORD = re.compile(r"(?<![\w.])(?<!::)[A-Za-z]\w*")  # `s.read` and `std::sqrt` name one thing each.
BLANK = re.compile(rf"({NUMBER_TYPE}) \w+;")  # This declares a scalar, and gives it no value.

_COLUMNS = 100
_LEAST_ROOM = 72


class CodeLine(NamedTuple):
    """A line, without its indentation, and the identifiers that it reads, declares and assigns.

    A removable line declares a variable whose initialiser changes nothing.
    """

    depth: int
    text: str
    reads: list[str]
    declares: str = ""
    is_removable: bool = False
    assigns: str = ""


def room_at(depth: int) -> int:
    """Return how long a statement may grow at this depth. Even a deep one has some room."""
    return max(_COLUMNS - 2 * depth, _LEAST_ROOM)
