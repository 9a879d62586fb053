"""A cursor over MLIR-like text, with errors that point at their place."""

from __future__ import annotations

import re
from typing import Final

from polyir.support.errors import ParseError, error_at
from polyir.support.limits import (
    MAX_DIGITS,
    MAX_NESTING,
    ROOMY_NESTING,
    TOO_DEEP,
    TOO_MANY_DIGITS,
    fits_index,
)
from polyir.support.runtime import allow_nesting

_BLANK: Final = re.compile(r"(?:[ \t\r\n]+|//[^\n]*)*+")
_WORD: Final = re.compile(r"[A-Za-z_][A-Za-z0-9_$.]*")
_INTEGER: Final = re.compile(r"0x[0-9a-fA-F]+|[0-9]+")
_TOKEN: Final = re.compile(r"[%@#!^]?[\w$.]{1,40}|.", re.DOTALL)


class Scanner:
    """A cursor whose `position` is at the next token, and `token_end` after the one before."""

    def __init__(self, text: str, filename: str) -> None:
        self.text = text
        self.filename = filename
        self.position = 0
        self.token_end = 0
        self.depth = 0
        self.advance_to(1 if text.startswith("\ufeff") else 0)

    def advance_to(self, end: int) -> None:
        """Consume the text up to `end`, and the blanks and comments after it."""
        self.token_end = end
        text = self.text
        if end + 1 < len(text):
            position = end + 1 if ord(text[end]) == 32 else end
            code = ord(text[position])
            if code > 32 and code != 47:  # Usually neither a blank nor a slash follows.
                self.position = position
                return
            if code == 10 and self._skip_indentation(position + 1):
                return
        blank = _BLANK.match(text, end)
        assert blank is not None
        self.position = blank.end()

    def _skip_indentation(self, position: int) -> bool:
        """Move to the first token of a line, and return True, if only spaces precede it."""
        text, last = self.text, len(self.text) - 1
        while position < last and ord(text[position]) == 32:
            position += 1
        self.position = position
        return position <= last and ord(text[position]) > 32 and ord(text[position]) != 47

    def next_character(self) -> str:
        """Return the first character of the next token, or "" at the end of the text."""
        return self.text[self.position] if self.position < len(self.text) else ""

    def sees(self, literal: str) -> bool:
        """Return whether `literal` comes next, without consuming it."""
        if self.position >= len(self.text) or ord(self.text[self.position]) != ord(literal[0]):
            return False
        return len(literal) == 1 or self.text.startswith(literal, self.position)

    def accept(self, literal: str) -> bool:
        """Consume `literal` if it comes next, and return whether it did."""
        if not self.sees(literal):
            return False
        self.advance_to(self.position + len(literal))
        return True

    def expect(self, literal: str) -> None:
        """Consume `literal`, or raise ParseError."""
        if not self.accept(literal):
            raise self.expected(f"'{literal}'")

    def peek(self, pattern: re.Pattern[str]) -> str:
        """Return the text that `pattern` matches at the next token, or "" if it does not match."""
        found = pattern.match(self.text, self.position)
        return "" if found is None else found.group()

    def take(self, pattern: re.Pattern[str], what: str) -> str:
        """Consume and return a match of `pattern`, or raise a ParseError that asks for `what`."""
        token = self.peek(pattern)
        if not token:
            raise self.expected(what)
        self.advance_to(self.position + len(token))
        return token

    def peek_word(self) -> str:
        """Return the bare identifier that comes next, or "" if none does."""
        return self.peek(_WORD)

    def word(self, what: str = "a name") -> str:
        """Consume and return a bare identifier, or raise a ParseError that asks for `what`."""
        return self.take(_WORD, what)

    def accept_word(self, word: str) -> bool:
        """Consume `word` if it is the whole next identifier, and return whether it was."""
        return self.sees(word) and self.peek_word() == word and self.accept(word)

    def expect_word(self, word: str) -> None:
        """Consume the identifier `word`, or raise ParseError."""
        if not self.accept_word(word):
            raise self.expected(f"'{word}'")

    def integer(self) -> int:
        """Consume and return a decimal or hexadecimal integer, perhaps with a minus sign."""
        negative = self.accept("-")
        start = self.position
        digits = self.take(_INTEGER, "an integer")
        if len(digits) > MAX_DIGITS:
            raise self.error(TOO_MANY_DIGITS, start)
        value = int(digits, 16) if digits.startswith("0x") else int(digits)
        return -value if negative else value

    def index(self) -> int:
        """Consume and return an integer that fits in MLIR's `index`."""
        start, is_negated = self.position, self.text.endswith("-", 0, self.token_end)
        value = self.integer()
        if not fits_index(-value if is_negated else value):
            raise self.error("this number does not fit in 64 bits", start)
        return value

    def more(self, closer: str, first: bool) -> bool:
        """Return whether a comma-separated list has another item, or else consume `closer`."""
        if self.accept(closer):
            return False
        if not first and not self.accept(","):
            raise self.expected(f"',' or '{closer}'")
        return True

    def descend(self) -> None:
        """Enter one more level of nesting, or raise ParseError beyond the limit."""
        self.depth += 1
        if self.depth == ROOMY_NESTING:
            allow_nesting()
        if self.depth > MAX_NESTING:
            raise self.error(TOO_DEEP, self.position)

    def ascend(self) -> None:
        """Leave the level of nesting that `descend` entered."""
        self.depth -= 1

    def error(self, message: str, offset: int) -> ParseError:
        """Return an error that points at `offset`."""
        return error_at(self.text, offset, message, self.filename)

    def expected(self, what: str) -> ParseError:
        """Return the error for finding the next token in place of `what`."""
        token = self.peek(_TOKEN)
        if not token:
            return self.error(f"expected {what}, but the text ends", self.token_end)
        # What is missing usually belongs at the end of the line before.
        on_new_line = self.token_end > 1 and "\n" in self.text[self.token_end : self.position]
        place = self.token_end if on_new_line and what[0] == "'" else self.position
        return self.error(f"expected {what}, found {token!r}", place)
