"""Tokens of isl's notation and of bare conditions."""

from __future__ import annotations

from typing import Final

from polyir.support.errors import ParseError, error_at
from polyir.support.limits import MAX_DIGITS, MAX_NESTING, ROOMY_NESTING, TOO_DEEP, TOO_MANY_DIGITS
from polyir.support.runtime import allow_nesting

# The kinds of token are integers, not an Enum, because this is a compiled hot path.
# A token of one character has that character's code as its kind.
END: Final = 0
WORD: Final = 1
NUMBER: Final = 2
AT_MOST: Final = 3
AT_LEAST: Final = 4
UNEQUAL: Final = 5
ARROW: Final = 6
FLOOR_SLASH: Final = 7
BANG: Final = 33
PERCENT: Final = 37
AMPERSAND: Final = 38
OPEN: Final = 40
CLOSE: Final = 41
STAR: Final = 42
PLUS: Final = 43
COMMA: Final = 44
MINUS: Final = 45
SLASH: Final = 47
COLON: Final = 58
SEMICOLON: Final = 59
LESS: Final = 60
EQUALS: Final = 61
GREATER: Final = 62
QUESTION: Final = 63
OPEN_SQUARE: Final = 91
CLOSE_SQUARE: Final = 93
CARET: Final = 94
OPEN_CURLY: Final = 123
BAR: Final = 124
CLOSE_CURLY: Final = 125

_PAIRS: Final = {
    "<=": AT_MOST, ">=": AT_LEAST, "!=": UNEQUAL, "==": EQUALS, "->": ARROW, "//": FLOOR_SLASH,
    "&&": AMPERSAND, "||": BAR, "/\\": AMPERSAND, "\\/": BAR,
}  # fmt: skip
_TYPESET: Final = {
    0x2264: AT_MOST, 0x2A7D: AT_MOST, 0x2266: AT_MOST, 0x2265: AT_LEAST, 0x2A7E: AT_LEAST,
    0x2267: AT_LEAST, 0x2260: UNEQUAL, 0x2212: MINUS, 0x2013: MINUS, 0xD7: STAR, 0xB7: STAR,
    0x22C5: STAR, 0x2227: AMPERSAND, 0x2228: BAR, 0xAC: BANG, 0x2192: ARROW,
}  # fmt: skip
KEYWORDS: Final = {
    spelling: word
    for word in (
        "and", "or", "not", "implies", "exists", "true", "false", "mod", "floordiv", "ceildiv",
        "floor", "ceil", "floord", "ceild", "min", "max",
    )
    for spelling in (word, word.capitalize(), word.upper())
}  # fmt: skip


class Lexer:
    """A cursor at the token `text[start:end]`. Words are never reserved: `keyword` is a hint."""

    def __init__(self, text: str, filename: str) -> None:
        self.text = text
        self.filename = filename
        self.kind = END
        self.word = ""
        self.keyword = ""
        self.number = 0
        self.start = 0
        self.end = 1 if text.startswith("\ufeff") else 0
        self.depth = 0
        self.advance()

    def advance(self) -> None:
        """Move to the next token, past blanks and comments."""
        text, position = self.text, self.end
        size, code = len(text), 0
        self.keyword = ""
        while position < size:
            code = ord(text[position])
            if code == 35:  # A `#` starts a comment.
                while position < size and ord(text[position]) != 10:
                    position += 1
            elif code == 32 or ((code < 32 or code > 127) and text[position].isspace()):
                position += 1
            else:
                break
        self.start = position
        if position == size:
            self.kind, self.end = END, size
        elif 48 <= code <= 57:
            self._number(position)
        elif 97 <= code <= 122 or 65 <= code <= 90 or code == 95:
            self.read_word(position)
        elif code < 128 or not text[position].isalpha():
            self._punctuation(position, code)
        else:
            self.read_word(position)

    def read_word(self, start: int) -> None:
        """Make the word that begins at `start` the current token."""
        text, end = self.text, start + 1
        while end < len(text):
            code = ord(text[end])
            plain = 97 <= code <= 122 or 48 <= code <= 57 or 65 <= code <= 90 or code == 95
            if not (plain or code == 39 or (code > 127 and text[end].isalnum())):
                break
            end += 1
        self.kind, self.word, self.end = WORD, text[start:end], end
        self.keyword = KEYWORDS.get(self.word, "")

    def _number(self, start: int) -> None:
        text, end, value = self.text, start, 0
        while end < len(text) and 48 <= ord(text[end]) <= 57:
            if end - start >= MAX_DIGITS:
                raise self.error(TOO_MANY_DIGITS, start)
            value = 10 * value + (ord(text[end]) - 48)
            end += 1
        if end < len(text) and ord(text[end]) == 46:
            raise self.error("only integers are allowed; write a fraction with '/'", start)
        self.kind, self.number, self.end = NUMBER, value, end

    def _punctuation(self, start: int, code: int) -> None:
        following = ord(self.text[start + 1]) if start + 1 < len(self.text) else 32
        if following in (EQUALS, GREATER, SLASH, AMPERSAND, BAR, 92):
            kind = AT_LEAST if code == GREATER and following == EQUALS else END
            kind = kind or _PAIRS.get(self.text[start : start + 2], END)
            if kind != END:
                self.kind, self.end = kind, start + 2
                return
        if code < 32:
            raise self.error("unexpected control character", start)
        self.kind, self.end = code if code < 128 else _TYPESET.get(code, code), start + 1

    def accept(self, kind: int) -> bool:
        """Consume the token if it is of this kind, and return whether it was."""
        if self.kind != kind:
            return False
        self.advance()
        return True

    def accept_keyword(self, keyword: str) -> bool:
        """Consume the token if it is this keyword, and return whether it was."""
        return self.keyword == keyword and self.accept(WORD)

    def expect(self, kind: int) -> None:
        """Consume a token of this kind, or raise ParseError."""
        if not self.accept(kind):
            raise self.expected("'->'" if kind == ARROW else f"'{chr(kind)}'")

    def following_character(self) -> str:
        """Return the first character after the current token that is not blank."""
        position = self.end
        while position < len(self.text) and self.text[position].isspace():
            position += 1
        return self.text[position : position + 1]

    def open_bracket(self, kind: int) -> int:
        """Consume an opening bracket, and return its offset."""
        start = self.start
        self.descend()
        self.expect(kind)
        return start

    def close_bracket(self, kind: int, opened_at: int) -> None:
        """Consume the bracket that closes the one at the offset `opened_at`."""
        if self.kind == END:
            raise self.error(f"this '{self.text[opened_at]}' is never closed", opened_at)
        self.expect(kind)
        self.depth -= 1

    def descend(self) -> None:
        """Enter one more level of nesting, or raise ParseError beyond the limit."""
        self.depth += 1
        if self.depth == ROOMY_NESTING:
            allow_nesting()
        if self.depth > MAX_NESTING:
            raise self.error(TOO_DEEP, self.start)

    def expect_end(self) -> None:
        """Raise ParseError unless all the text has been read."""
        if self.kind in (CLOSE, CLOSE_SQUARE, CLOSE_CURLY):
            raise self.error(f"this '{self.text[self.start]}' closes nothing", self.start)
        if self.kind != END:
            raise self.expected("the end of the text")

    def error(self, message: str, offset: int) -> ParseError:
        """Return an error that points at `offset`."""
        return error_at(self.text, offset, message, self.filename)

    def expected(self, what: str) -> ParseError:
        """Return the error for finding the current token in place of `what`."""
        if self.kind == END:
            return self.error(f"expected {what}, but the text ends", len(self.text.rstrip()))
        token = self.text[self.start : min(self.end, self.start + 40)]
        return self.error(f"expected {what}, found {token!r}", self.start)
