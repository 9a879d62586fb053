"""The text that a module was read from, and places in it."""

from __future__ import annotations

import re
from bisect import bisect_right
from typing import Final

from polyir.ir.version import MlirVersion
from polyir.support.errors import ParseError, error_at

_STRING_OR_COMMENT: Final = re.compile(r'"(?:[^"\\\n]++|\\.)*+"|(//[^\r\n]*)')
_INDENT: Final = re.compile(r"[ \t]*")


class Source:
    """A file's text and name, and the MLIR version that its spellings show."""

    __slots__ = ("_line_starts", "filename", "has_comments", "newline", "text", "version")

    def __init__(self, text: str, filename: str) -> None:
        self.text = text
        self.filename = filename
        self.has_comments = "//" in text
        self.version = MlirVersion(text)
        first_break = text.find("\n")
        self.newline = "\r\n" if first_break > 0 and text[first_break - 1] == "\r" else "\n"
        self._line_starts: list[int] = []

    def place(self, offset: int) -> tuple[int, int]:
        """Return the line and the column of an offset, both from 1."""
        starts = self._starts()
        line = bisect_right(starts, offset)
        return line, offset - starts[line - 1] + 1

    def offset_of(self, line: int) -> int:
        """Return the offset at which a line starts, or the last one if there are fewer."""
        starts = self._starts()
        return starts[max(min(line, len(starts)), 1) - 1]

    def _starts(self) -> list[int]:
        if not self._line_starts:
            self._line_starts = [0] + [found.end() for found in re.finditer("\n", self.text)]
        return self._line_starts

    def comments(self, start: int, end: int) -> list[str]:
        """Return the comments between two offsets."""
        if not self.has_comments or start >= end:
            return []
        return [found for found in _STRING_OR_COMMENT.findall(self.text, start, end) if found]

    def indent_at(self, offset: int) -> str:
        """Return the blanks that start the line which holds `offset`."""
        start = offset
        while start > 0 and ord(self.text[start - 1]) == 32:
            start -= 1
        if start > 0 and ord(self.text[start - 1]) == 10 and self.text[offset : offset + 1] > " ":
            return self.text[start:offset]  # Most offsets are those of a line's first word.
        found = _INDENT.match(self.text, self.text.rfind("\n", 0, offset) + 1)
        return "" if found is None else found.group()


class Location:
    """A place in a user's file, which remarks and errors cite."""

    __slots__ = ("offset", "source")

    def __init__(self, source: Source, offset: int) -> None:
        self.source, self.offset = source, offset

    def line(self) -> int:
        """Return the line, from 1."""
        return self.source.place(self.offset)[0]

    def place(self) -> tuple[str, int, int]:
        """Return the file's name, the line and the column."""
        line, column = self.source.place(self.offset)
        return self.source.filename, line, column

    def error(self, message: str) -> ParseError:
        """Return an error that shows this place."""
        return error_at(self.source.text, self.offset, message, self.source.filename)


NO_SOURCE: Final = Source("", "<built>")
