"""A cursor over MLIR-like text, with errors that point at their place."""

from __future__ import annotations

import re
from typing import Final

from polyir.support.errors import ParseError, error_at
from polyir.support.limits import MAX_DIGITS, MAX_NESTING, ROOMY_NESTING, TOO_DEEP, TOO_MANY_DIGITS
from polyir.support.runtime import allow_nesting

_BLANK: Final = re.compile(r"(?:[ \t\r\n]+|//[^\n]*)*+")
_WORD: Final = re.compile(r"[A-Za-z_][A-Za-z0-9_$.]*")
_INTEGER: Final = re.compile(r"0x[0-9a-fA-F]+|[0-9]+")
_TOKEN: Final = re.compile(r"[%@#!^]?[\w$.]{1,40}|.", re.DOTALL)


class Scanner:
    """`position` is at the next token, and `token_end` at the end of the one before."""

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
            if code > 32 and code != 47:  # neither a blank nor a slash: the usual case
                self.position = position
                return
        blank = _BLANK.match(text, end)
        assert blank is not None
        self.position = blank.end()

    def next_character(self) -> str:
        """The first character of the next token; empty at the end of the text."""
        return self.text[self.position] if self.position < len(self.text) else ""

    def sees(self, literal: str) -> bool:
        if self.next_character() != literal[0]:
            return False
        return len(literal) == 1 or self.text.startswith(literal, self.position)

    def accept(self, literal: str) -> bool:
        if not self.sees(literal):
            return False
        self.advance_to(self.position + len(literal))
        return True

    def expect(self, literal: str) -> None:
        if not self.accept(literal):
            raise self.expected(f"'{literal}'")

    def peek(self, pattern: re.Pattern[str]) -> str:
        """The text that `pattern` matches at the next token, or an empty string."""
        found = pattern.match(self.text, self.position)
        return "" if found is None else found.group()

    def take(self, pattern: re.Pattern[str], what: str) -> str:
        token = self.peek(pattern)
        if not token:
            raise self.expected(what)
        self.advance_to(self.position + len(token))
        return token

    def peek_word(self) -> str:
        return self.peek(_WORD)

    def word(self, what: str = "a name") -> str:
        return self.take(_WORD, what)

    def accept_word(self, word: str) -> bool:
        return self.sees(word) and self.peek_word() == word and self.accept(word)

    def expect_word(self, word: str) -> None:
        if not self.accept_word(word):
            raise self.expected(f"'{word}'")

    def integer(self) -> int:
        """An integer, perhaps with a minus sign."""
        negative = self.accept("-")
        start = self.position
        digits = self.take(_INTEGER, "an integer")
        if len(digits) > MAX_DIGITS:
            raise self.error(TOO_MANY_DIGITS, start)
        value = int(digits, 16) if digits.startswith("0x") else int(digits)
        return -value if negative else value

    def more(self, closer: str, first: bool) -> bool:
        """Step through a comma-separated list: whether an item follows, or else `closer`."""
        if self.accept(closer):
            return False
        if not first and not self.accept(","):
            raise self.expected(f"',' or '{closer}'")
        return True

    def descend(self) -> None:
        self.depth += 1
        if self.depth == ROOMY_NESTING:
            allow_nesting()
        if self.depth > MAX_NESTING:
            raise self.error(TOO_DEEP, self.position)

    def ascend(self) -> None:
        self.depth -= 1

    def error(self, message: str, offset: int) -> ParseError:
        return error_at(self.text, offset, message, self.filename)

    def expected(self, what: str) -> ParseError:
        token = self.peek(_TOKEN)
        if not token:
            return self.error(f"expected {what}, but the text ends", self.token_end)
        # What is missing usually belongs at the end of the line before.
        on_new_line = self.token_end > 1 and "\n" in self.text[self.token_end : self.position]
        place = self.token_end if on_new_line and what[0] == "'" else self.position
        return self.error(f"expected {what}, found {token!r}", place)
