"""Token patterns, and skipping over bracketed text that is only carried."""

from __future__ import annotations

import re
from typing import Final

from polyir.support.limits import MAX_NESTING, TOO_DEEP
from polyir.support.scanner import Scanner

SUFFIX: Final = r"(?:[0-9]+|[A-Za-z_$.-][A-Za-z0-9_$.-]*)"
STRING_TEXT: Final = r'"(?:[^"\\\n]++|\\.)*+"'
VALUE_TEXT: Final = rf"%{SUFFIX}(?:#[0-9]+)?"
SUBSCRIPT: Final = re.compile(r"\[[^\[\]]*+\]")
MENTION: Final = re.compile(rf"(symbol\s*\(\s*)?({VALUE_TEXT})")  # It finds these in a SUBSCRIPT.
RESULTS_TEXT: Final = rf"%{SUFFIX}(?:\s*:\s*[0-9]+)?(?:\s*,\s*%{SUFFIX}(?:\s*:\s*[0-9]+)?)*+\s*="

STRING: Final = re.compile(STRING_TEXT)
VALUE: Final = re.compile(VALUE_TEXT)
NEW_VALUE: Final = re.compile(rf"%{SUFFIX}")
LABEL: Final = re.compile(rf"\^{SUFFIX}")
SYMBOL: Final = re.compile(rf"@(?:{SUFFIX}|{STRING_TEXT})")
ALIAS_NAME: Final = re.compile(rf"[#!]{SUFFIX}")
TRAILING_COMMENT: Final = re.compile(r"[ \t]*//[^\n]*?(?=\r?\n|\Z)")

CLOSERS: Final = {"(": ")", "[": "]", "{": "}", "<": ">"}
_BRACKET: Final = re.compile(rf'{STRING_TEXT}|//[^\n]*|->|[()\[\]{{}}<>"]')


def skip_brackets(scanner: Scanner) -> None:
    """Consume the bracket at the cursor, and all up to its partner."""
    opened: list[int] = []
    text, position = scanner.text, scanner.position
    while True:
        found = _BRACKET.search(text, position)
        if found is None:
            raise scanner.error(f"this '{text[opened[-1]]}' is never closed", opened[-1])
        start, position = found.span()
        if position - start > 1:
            continue
        bracket = text[start]
        if bracket == '"':
            raise scanner.error("this string is never closed", start)
        if bracket in CLOSERS:
            opened.append(start)
            if scanner.depth + len(opened) > MAX_NESTING:
                raise scanner.error(TOO_DEEP, start)
        elif bracket != ">" or text[opened[-1]] == "<":  # Any other `>` is a comparison.
            while bracket != ">" and len(opened) > 1 and text[opened[-1]] == "<":
                opened.pop()
            expected = CLOSERS[text[opened.pop()]]
            if bracket != expected:
                raise scanner.error(f"expected '{expected}', found '{bracket}'", start)
            if not opened:
                scanner.advance_to(position)
                return


def value_end(text: str, start: int, limit: int) -> int:
    """Return where the name of a value ends, given the place of its `%`; or -1 if it is none.

    This does as VALUE does. Compiled, it takes a fraction of the time.
    """
    position = _digits_end(text, start + 1, limit)
    if position == start + 1:
        while position < limit and _is_in_names(ord(text[position])):
            position += 1
        if position == start + 1:
            return -1
    if position < limit and ord(text[position]) == 35:  # This is `#`.
        end = _digits_end(text, position + 1, limit)
        return end if end > position + 1 else position
    return position


def _digits_end(text: str, position: int, limit: int) -> int:
    while position < limit and 48 <= ord(text[position]) <= 57:
        position += 1
    return position


def _is_in_names(code: int) -> bool:
    is_alphanumeric = 97 <= code <= 122 or 48 <= code <= 57 or 65 <= code <= 90
    return is_alphanumeric or code == 95 or code == 36 or code == 46 or code == 45  # `_$.-`


def base_name(name: str) -> str:
    """Return `%x` for `%x#1`."""
    return name.partition("#")[0] if "#" in name else name


def plain_name(name: str) -> str:
    """Return `%x` for both `%x` and `%x#0`, which are the same value."""
    return name[:-2] if name.endswith("#0") else name


def with_one_role_each(text: str) -> str:
    """Return opaque syntax in which a value that a subscript has as a symbol is one throughout.

    MLIR gives a value the role of its first mention.
    """

    def mended(subscript: re.Match[str]) -> str:
        symbols = {name for role, name in MENTION.findall(subscript[0]) if role}
        return MENTION.sub(
            lambda each: f"symbol({each[2]})" if each[2] in symbols and not each[1] else each[0],
            subscript[0],
        )

    return SUBSCRIPT.sub(mended, text) if "symbol" in text else text
