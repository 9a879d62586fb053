"""Finds the extent, values, successors and regions of an op in a syntax that we do not know.

It ends where its brackets balance and the next line starts an op. A name in it that is not
yet defined, and is followed by a region, is taken as an argument of its regions.
"""

from __future__ import annotations

import re
from typing import Final

from polyir.ir.core import Op
from polyir.ir.errors import UncertainError
from polyir.ir.registry import Registry
from polyir.ir.syntax import Name, OpParser
from polyir.ir.traits import OPAQUE_OP, SYMBOL_TABLE
from polyir.ir.types import UNKNOWN
from polyir.support.limits import MAX_NESTING, TOO_DEEP
from polyir.text.lexical import (
    CLOSERS,
    RESULTS_TEXT,
    STRING_TEXT,
    SUFFIX,
    SYMBOL,
    VALUE,
    plain_name,
    skip_brackets,
)
from polyir.text.scope import Scope

_BLANK: Final = r"(?:\s|//[^\n]*)*+"
_DOTTED: Final = r"[A-Za-z_][\w$]*\.[\w$.]+"
_GENERIC_START: Final = rf"{STRING_TEXT}\s*\("
_TOKEN: Final = re.compile(rf"{STRING_TEXT}|[@#!]?[\w$.]+|->|.", re.DOTALL)
_OTHER_OP: Final = re.compile(rf"{RESULTS_TEXT}\s*(?:{_DOTTED}|{_GENERIC_START})")
_LINE_START: Final = re.compile(
    rf'{RESULTS_TEXT}{_BLANK}[A-Za-z_"]|{_GENERIC_START}|{_DOTTED}|\{{-#'
    rf"|\^{SUFFIX}\s*(?::|\((?:[^()]|\((?:[^()]|\([^()]*\))*+\))*+\)\s*:)|[#!]{SUFFIX}\s*="
)
_REGION_START: Final = re.compile(
    rf'\{{{_BLANK}(?:\^|{RESULTS_TEXT}{_BLANK}[A-Za-z_"]|{_GENERIC_START}'
    rf"|{_DOTTED}\s+:|[A-Za-z_][\w$.]*+{_BLANK}(?![=,:}}]))"
)
_NO_VALUES: Final = re.compile(r"\{(?:[^{}%^@\n]|\{[^{}%^@\n]*\})*+\}")
_BARE_BRACES: Final = re.compile(rf"\{{{_BLANK}(?:[\w$.]+{_BLANK})?\}}")
_LABELLED: Final = re.compile(rf"\{{{_BLANK}\^{SUFFIX}\s*\(")  # It names its own arguments.
_SIGNATURE: Final = re.compile(rf"[^%(\n]*{SYMBOL.pattern}[^%(\n]*\(")
_ASSIGNED: Final = re.compile(r"\s*=(?!=)")


class OpaqueOpReader:
    """Reads one opaque op. With `whole`, even its regions are left as one stretch of text."""

    def __init__(self, parser: OpParser, scope: Scope, registry: Registry, whole: bool) -> None:
        self._parser = parser
        self._scope = scope
        self._registry = registry
        self._whole = whole
        self._opened: list[int] = []
        self._unbound: list[Name] = []  # These names since the last region are undefined.
        self._idle = 0  # So many of them stand before braces that may be a region without uses.
        self._bound: dict[str, Name] = {}
        self._rebound: Name | None = None

    def read(self, op: Op, has_results: bool) -> bool:
        """Read the op, and return whether its operands are surely in the order of the text."""
        parser = self._parser
        while self._opened or not self._at_end():
            first = parser.next_character()
            if first == "%" and parser.peek(VALUE):
                self._value(op, parser.name())
            elif first == "^" and not self._whole:
                parser.add_successor(op)
            elif first == "{" and not self._whole and self._opens_region():
                self._region(op)
            else:
                self._other_token()
        if self._unbound and not self._whole:
            self._settle_unbound(op, has_results)
        return not self._unbound

    def _settle_unbound(self, op: Op, has_results: bool) -> None:
        """Take each name that no region took as a parameter, or else as a use of a later value."""
        owner, text = op.parent_op(), self._parser.text
        idle = self._idle
        if not has_results and owner is not None:
            if owner.has(SYMBOL_TABLE) and "@" in text[op.start : self._parser.token_end]:
                return
            if owner.has(OPAQUE_OP) and _SIGNATURE.match(text, op.start, self._unbound[0].offset):
                idle = len(self._unbound)
        for name in self._unbound[:idle]:
            self._scope.guessed[plain_name(name.text)] = op
        for name in self._unbound[idle:]:
            self._parser.add_operand(op, name, UNKNOWN)

    def _at_end(self) -> bool:
        parser = self._parser
        if parser.next_character() in ("", "}") or parser.peek(_OTHER_OP):
            return True
        if parser.text.endswith((",", "=", ":", "(", "->"), 0, parser.token_end):
            return False
        word = parser.peek_word()
        record = self._registry.find(word)
        known = record is not None and not record.traits & OPAQUE_OP
        if parser.text.find("\n", parser.token_end, parser.position) < 0:
            return (known and "." in word) or (word == "return" and not self._whole)
        return known or bool(parser.peek(_LINE_START))

    def _value(self, op: Op, name: Name) -> None:
        if plain_name(name.text) not in self._scope.visible:
            if name.text not in self._bound:
                self._unbound.append(name)
            return
        self._parser.add_operand(op, name, UNKNOWN)
        if _ASSIGNED.match(self._parser.text, name.offset + len(name.text)):
            self._rebound = name

    def _opens_region(self) -> bool:
        """Return whether the brace at the cursor opens a region that must be read.

        `{}` and `{a.b}` may be attributes or a region, so the names before them stay open.
        """
        parser = self._parser
        is_region = bool(parser.peek(_REGION_START))
        if is_region and not parser.peek(_NO_VALUES):
            return True
        is_dictionary = self._opened or parser.text.endswith("attributes", 0, parser.token_end)
        if not is_dictionary and (is_region or parser.peek(_BARE_BRACES)):
            self._idle = len(self._unbound)
        return False

    def _region(self, op: Op) -> None:
        if self._rebound is not None:
            message = f"'{op.name}' may use or redefine '{self._rebound.text}'"
            raise UncertainError(self._rebound.offset, message)
        if self._parser.peek(_LABELLED):
            self._parser.add_region(op, [], [])
            return
        for name in self._unbound:
            self._bound.setdefault(name.text, name)
            self._scope.guessed[name.text] = op
        self._unbound.clear()
        self._idle = 0
        self._parser.add_region(op, list(self._bound.values()), [UNKNOWN] * len(self._bound))

    def _other_token(self) -> None:
        parser = self._parser
        start, token = parser.position, parser.peek(_TOKEN)
        if not token:
            opener = self._opened[-1]
            raise parser.error(f"this '{parser.text[opener]}' is never closed", opener)
        if token == '"':
            raise parser.error("this string is never closed", start)
        if token in ("(", "[", "{"):
            self._opened.append(start)
            if parser.depth + len(self._opened) > MAX_NESTING:
                raise parser.error(TOO_DEEP, start)
        elif token in (")", "]", "}"):
            if not self._opened:
                raise parser.error(f"this '{token}' closes nothing", start)
            expected = CLOSERS[parser.text[self._opened.pop()]]
            if token != expected:
                raise parser.error(f"expected '{expected}', found '{token}'", start)
        parser.advance_to(start + len(token))
        if token == "dense" and parser.sees("<"):
            skip_brackets(parser)  # This is much quicker, and weights can run to megabytes.
