"""Reads isl's sets and relations, such as `[n] -> { S[i, 2i] : ...; S[i, 0] }`."""

from __future__ import annotations

import re
from typing import Final

from polyir.affine.conditions import Condition, all_of, any_of
from polyir.affine.expr import Expr, variable
from polyir.affine.notation import lexer
from polyir.affine.notation.formula_reader import FormulaReader
from polyir.affine.spaces import ISL, Space, TupleSpace, are_same, space_of
from polyir.support.names import NameTable

_DEFAULT_NAME: Final = re.compile(r"d[0-9]+_*")


class IslReader(FormulaReader):
    """A reader of isl's notation.

    The first piece of a union names the dimensions; the others refer to them by position.
    """

    def __init__(self, text: str, filename: str) -> None:
        super().__init__(text, filename, True)
        self._dims: list[str] = []
        self._taken = 0  # The current piece has this many dimensions so far.
        self._bounds: list[Condition] = []  # The piece's tuple puts these bounds on them.

    def read(self) -> tuple[Space, Condition]:
        """Read the whole text, and return its space and its condition."""
        if self.kind == lexer.OPEN_SQUARE:
            self._tuple()
            self.expect(lexer.ARROW)
        symbols, given, parameters = tuple(self._dims), self._bounds, self.names
        self._dims = []
        start = self.open_bracket(lexer.OPEN_CURLY)
        space: Space | None = None
        pieces: list[Condition] = []
        while self.kind != lexer.CLOSE_CURLY and self.kind != lexer.END:
            self.names = parameters.copy()
            space = self._header(symbols, space)
            if self.accept(lexer.COLON) and self.kind not in (lexer.CLOSE_CURLY, lexer.SEMICOLON):
                self._bounds.append(self.formula())
            pieces.append(self._bounds[0] if len(self._bounds) == 1 else all_of(self._bounds))
            if not self.accept(lexer.SEMICOLON):
                break
        self.close_bracket(lexer.CLOSE_CURLY, start)
        self.expect_end()
        condition = pieces[0] if len(pieces) == 1 else any_of(pieces)
        return space or Space((), symbols, ISL), all_of([*given, condition]) if given else condition

    def _header(self, symbols: tuple[str, ...], first: Space | None) -> Space:
        start = self.start
        self._taken, self._bounds = 0, []
        sides: tuple[TupleSpace, ...] = (
            TupleSpace("", 0) if self.kind == lexer.COLON else self._tuple(),
        )
        if self.accept(lexer.ARROW):
            sides = (sides[0], self._tuple())
        if first is None:
            return space_of(tuple(self._dims), symbols, sides)
        if not are_same(first.sides(), sides):
            raise self.error("the pieces of a union must have tuples of one name and size", start)
        return first

    def _tuple(self) -> TupleSpace:
        """Read a tuple. The dimensions of nested ones follow one another."""
        before = self._taken
        parts: tuple[TupleSpace, ...] = ()
        label = self.new_name() if self.kind == lexer.WORD else ""
        start = self.open_bracket(lexer.OPEN_SQUARE)
        if self._sees_nested_tuple():
            inner = self._tuple()
            self.expect(lexer.ARROW)
            parts = (inner, self._tuple())
        elif self.kind != lexer.CLOSE_SQUARE and self.kind != lexer.END:
            self._element()
            while self.accept(lexer.COMMA):
                self._element()
        self.close_bracket(lexer.CLOSE_SQUARE, start)
        return TupleSpace(label, self._taken - before, parts)

    def _sees_nested_tuple(self) -> bool:
        if self.kind == lexer.WORD:
            return self.following_character() == "["
        return self.kind == lexer.OPEN_SQUARE and not self.text.startswith("(", self.end)

    def _element(self) -> None:
        """Read one element of a tuple, such as `i`, `i = 0:7`, `2i` or `0:`."""
        self.notice_ssa_name()
        is_new = self.kind == lexer.WORD and self.word not in self.names
        if is_new and not (self.keyword and self.following_character() == "("):
            if self._sees_nan():
                raise self.error(f"to isl, '{self.word}' is a value that is no integer", self.start)
            name = self.new_name()
            dim = self._next_dim(name)
            if self.accept(lexer.EQUALS):
                self._values(dim)
            self.names[name] = dim
        else:
            self._values(self._next_dim(""))

    def _sees_nan(self) -> bool:
        """isl reads any spelling as NaN. One other than its own is a name if it is used again."""
        if len(self.word) != 3 or self.word.lower() != "nan":
            return False
        return self.word == "NaN" or self.text.count(self.word) == 1

    def _next_dim(self, name: str) -> Expr:
        """Return the tuple's next dimension. One without a name is called `d0`, `d1` and so on."""
        if self._taken == len(self._dims):
            if not name:
                name = NameTable(_DEFAULT_NAME.findall(self.text)).padded(f"d{self._taken}", "_")
            self._dims.append(name)
        self._taken += 1
        return variable(self._dims[self._taken - 1])

    def _sees_pieces(self) -> bool:
        depth = 0
        for position in range(self.start, len(self.text)):
            character = self.text[position]
            depth += 1 if character == "(" else -1 if character == ")" else 0
            if depth == 0 or character == ":":
                return depth > 0
        return False

    def _pieces(self, dim: Expr) -> Condition:
        """Read a piecewise value of `dim`, such as `(n : n >= 0; 0 : n < 0)`."""
        start, pieces = self.open_bracket(lexer.OPEN), list[Condition]()
        while not pieces or self.accept(lexer.SEMICOLON):
            value = self.equal_to_expression(dim)
            pieces.append(all_of([value, self.formula()]) if self.accept(lexer.COLON) else value)
        self.close_bracket(lexer.CLOSE, start)
        return any_of(pieces)

    def _values(self, dim: Expr) -> None:
        if self.kind == lexer.OPEN and self._sees_pieces():
            self._bounds.append(self._pieces(dim))
            return
        if self.kind != lexer.COLON:
            value = self.expression()
            relation = lexer.AT_LEAST if self.kind == lexer.COLON else lexer.EQUALS
            self._bounds.append(self.related(dim.scaled(self.denominator), relation, value))
        if self.accept(lexer.COLON) and self.kind not in (lexer.COMMA, lexer.CLOSE_SQUARE):
            value = self.expression()
            self._bounds.append(self.related(dim.scaled(self.denominator), lexer.AT_MOST, value))
