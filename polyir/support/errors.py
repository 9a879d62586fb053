"""The errors that polyir raises on purpose, and how a place in a text is shown."""

from __future__ import annotations

TIMED_OUT = "the time limit ran out"
_EXCERPT_WIDTH = 100


class PolyirError(Exception):
    """The base of every error that polyir raises on purpose."""


class InternalError(PolyirError, RuntimeError):
    """polyir made something invalid. The fault is its own, and not the input's."""


class ArgumentValueError(PolyirError, ValueError):
    """A public function was given a value that it cannot take."""


class ArgumentTypeError(PolyirError, TypeError):
    """A public function was given an object of the wrong type."""


class DivisionError(PolyirError, ZeroDivisionError):
    """An expression divides by zero, or is evaluated where a divisor is not positive."""


class NotEquivalentError(PolyirError, AssertionError):
    """Two programs that were asserted to be equivalent differ, or cannot be compared."""


class WriteError(PolyirError, OSError):
    """A file cannot be written."""


class DirectiveWarning(UserWarning):
    """A directive in the user's program cannot be honoured."""


class SpaceWarning(UserWarning):
    """Two sets in isl's notation are matched in a way that may not be what was meant."""


class LimitError(PolyirError, ValueError):
    """An expression or a condition is beyond one of polyir's size limits."""


class MayOverflowError(LimitError):
    """A rewritten expression might overflow where the old one did not."""


class UnknownNameError(PolyirError, ValueError):
    """No pass, or no symbol, has the name that was given."""


class UndecidedError(PolyirError):
    """The solver could not answer, so the answer is neither yes nor no."""


class SetError(PolyirError, ValueError):
    """An operation does not apply to these sets, maps or expressions."""


class UnboundedError(SetError):
    """A set has infinitely many points, or no least one."""


class UsageError(PolyirError):
    """A file cannot be read or written, or the options do not fit together."""


class ParseError(PolyirError, ValueError):
    """An error in a text. `line` and `column` count from 1, and `str()` shows the place."""

    def __init__(self, message: str, filename: str, line: int, column: int, excerpt: str) -> None:
        super().__init__(message, filename, line, column, excerpt)
        self.message = message
        self.filename = filename
        self.line = line
        self.column = column
        self.excerpt = excerpt

    def __str__(self) -> str:
        return f"{self.filename}:{self.line}:{self.column}: error: {self.message}\n{self.excerpt}"


def error_at(text: str, offset: int, message: str, filename: str) -> ParseError:
    """Return a ParseError for `offset` in `text`, which shows the line and a caret beneath it."""
    start = text.rfind("\n", 0, offset) + 1
    if start == 0 and text.startswith("\ufeff"):
        start = min(1, offset)
    left = max(start, offset - _EXCERPT_WIDTH)
    before = ("..." if left > start else "") + text[left:offset]
    after = text[offset : offset + _EXCERPT_WIDTH].partition("\n")[0].rstrip("\r")
    shown = "".join(c if c.isprintable() or c == "\t" else "?" for c in before + after)
    margin = "".join(c if c == "\t" else " " for c in before)
    line = text.count("\n", 0, offset) + 1
    return ParseError(message, filename, line, offset - start + 1, f"{shown}\n{margin}^")
