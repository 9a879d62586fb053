"""A line of C++, with what is known of the variables in it."""

from __future__ import annotations

import re
from typing import NamedTuple

WORD = re.compile(r"\b[A-Za-z]\w*")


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
