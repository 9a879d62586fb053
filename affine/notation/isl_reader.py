"""Reads isl's sets, relations and unions, such as `[n] -> { S[i, 2i] : ...; T[i, 0] }`."""

from __future__ import annotations

import re
from typing import Final

from polyir.affine.algebra.members import Member
from polyir.affine.conditions import FALSE, TRUE, Condition, all_of, any_of
from polyir.affine.expr import FLOORDIV, Expr, floor_divide, variable
from polyir.affine.notation import lexer
from polyir.affine.notation.formula_reader import FormulaReader
from polyir.affine.solve.solver import Solver
from polyir.affine.spaces import NO_TUPLE, Space, TupleSpace, space_of
from polyir.support.errors import UndecidedError
from polyir.support.names import NameTable

_DEFAULT_NAME: Final = re.compile(r"d[0-9]+_*")
_MOST_CASES: Final = 200
_SQUARE: Final = re.compile(r"[\[\]]|#[^\n]*")
_ARROW: Final = re.compile(r"(?:\s|#[^\n]*)*+->")
_ORDER: Final = r" [<>]=? "
_TERM: Final = r"(?:[^ <>=:;]++| (?!and |or |[<>]))++"
_MISPRINT: Final = re.compile(rf"{_ORDER}(?=(?:{_TERM}{_ORDER})+({_TERM}){_ORDER})")


class IslReader(FormulaReader):
    """A reader of isl's notation.

    The first piece in a space names the dimensions; the others refer to them by position.
    """

    def __init__(self, text: str, filename: str) -> None:
        super().__init__(text, filename, True)
        self._dims: list[str] = []
        self._bounds: list[Condition] = []  # The piece's tuple puts these bounds on them.
        self._like_defaults: list[str] | None = None

    def read(self, wants_one: bool = False) -> tuple[tuple[str, ...], list[Member]]:
        """Read the whole text, and return its symbols and what it holds in each space."""
        symbols = self._parameters()
        given, parameters = self._bounds, self.names
        opened = self.open_bracket(lexer.OPEN_CURLY)
        spaces: dict[str, Space] = {}
        pieces: dict[str, list[Condition]] = {}
        is_relation = False
        while self.kind != lexer.CLOSE_CURLY and self.kind != lexer.END:
            self.names, start = parameters.copy(), self.start
            space = self._header(symbols)
            is_relation = is_relation if spaces else space.inputs >= 0
            if is_relation != (space.inputs >= 0):
                raise self.error("a union cannot hold both sets and relations", start)
            if self._opens_condition():
                self._bounds.append(self.formula())
            piece = self._bounds[0] if len(self._bounds) == 1 else all_of(self._bounds)
            if not spaces and self.kind == lexer.CLOSE_CURLY:  # One piece needs no key.
                spaces[""], pieces[""] = space, [piece]
                break
            first = spaces.setdefault(space.key(), space)
            if wants_one and len(spaces) > 1:
                kind = "UnionRelation" if is_relation else "UnionSet"
                cause = "its pieces do not have tuples of one name and size"
                raise self.error(f"this is a {kind}: {cause}", start)
            pieces.setdefault(space.key(), []).append(Member(space, piece).over(first.dims))
            if not self.accept(lexer.SEMICOLON):
                break
        self.close_bracket(lexer.CLOSE_CURLY, opened)
        self.expect_end()
        members: list[Member] = []
        for key, parts in pieces.items():
            condition = parts[0] if len(parts) == 1 else any_of(parts)
            members.append(Member(spaces[key], all_of([*given, condition]) if given else condition))
        return symbols, members

    def read_function(self) -> tuple[tuple[str, ...], list[tuple[Condition, list[Expr]]]]:
        """Read isl's own text for a piecewise function of symbols, whose values are integers."""
        symbols, pieces = self._parameters(), list[tuple[Condition, list[Expr]]]()
        self.expect(lexer.OPEN_CURLY)
        while self.accept(lexer.OPEN_SQUARE):
            values: list[Expr] = []
            while not self.accept(lexer.CLOSE_SQUARE):
                self.accept(lexer.COMMA)
                values.append(floor_divide(FLOORDIV, self.expression(), self.denominator))
            pieces.append((self.formula() if self._opens_condition() else TRUE, values))
            self.accept(lexer.SEMICOLON)
        self.expect(lexer.CLOSE_CURLY)
        return symbols, pieces

    def _opens_condition(self) -> bool:
        """Read any colon after a piece's tuples. isl may print nothing after it."""
        return self.accept(lexer.COLON) and self.kind not in (lexer.CLOSE_CURLY, lexer.SEMICOLON)

    def _parameters(self) -> tuple[str, ...]:
        if self.kind == lexer.OPEN_SQUARE:
            self._tuple()
            self.expect(lexer.ARROW)
        return tuple(self._dims)

    def _header(self, symbols: tuple[str, ...]) -> Space:
        self._dims, self._bounds = [], []
        if self.kind == lexer.COLON:
            return space_of((), symbols, (TupleSpace(NO_TUPLE, 0),))
        if self.kind == lexer.WORD and self.word == "rat" and self.following_character() == ":":
            raise self.error("this set is rational, and polyir has only integer sets", self.start)
        sides: tuple[TupleSpace, ...] = (self._tuple(),)
        if self.accept(lexer.ARROW):
            sides = (sides[0], self._tuple())
        return space_of(tuple(self._dims), symbols, sides)

    def _tuple(self) -> TupleSpace:
        """Read a tuple. The dimensions of nested ones follow one another."""
        before = len(self._dims)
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
        return TupleSpace(label, len(self._dims) - before, parts)

    def _sees_nested_tuple(self) -> bool:
        if self.kind == lexer.WORD:
            return self.following_character() == "["
        if self.kind != lexer.OPEN_SQUARE or not self.text.startswith("(", self.end):
            return self.kind == lexer.OPEN_SQUARE
        depth = 0  # Without an arrow after it, `[(i + 1)/2]` is isl's old spelling of floor.
        for found in _SQUARE.finditer(self.text, self.start):
            depth += 1 if found.group() == "[" else -1 if found.group() == "]" else 0
            if depth == 0:
                return _ARROW.match(self.text, found.end()) is not None
        return True

    def _element(self) -> None:
        """Read one element of a tuple, such as `i`, `i = 0:7`, `2i`, `0:` or `*`."""
        self.notice_ssa_name()
        is_new = self.kind == lexer.WORD and self.word not in self.names
        if self.accept(lexer.STAR):
            self._next_dim("")
        elif is_new and self._sees_nan():
            self.advance()
            self._next_dim("")
            self._bounds.append(FALSE)
        elif is_new and not (self.keyword and self.following_character() == "("):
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
        if not name:
            if self._like_defaults is None:
                self._like_defaults = _DEFAULT_NAME.findall(self.text)
            name = f"d{len(self._dims)}"
            if self._like_defaults or name in self.names:
                name = NameTable([*self._like_defaults, *self.names]).padded(name, "_")
            if self.depth == 1:  # This is the tuple of the parameters.
                self._like_defaults.append(name)
        self._dims.append(name)
        return variable(name)

    def _values(self, dim: Expr) -> None:
        if self.kind != lexer.COLON:
            value = self._piecewise()
            relation = lexer.AT_LEAST if self.kind == lexer.COLON else lexer.EQUALS
            self._bounds.append(self.related(dim.scaled(self.denominator), relation, value))
        if self.accept(lexer.COLON) and self.kind not in (lexer.COMMA, lexer.CLOSE_SQUARE):
            value = self.expression()
            self._bounds.append(self.related(dim.scaled(self.denominator), lexer.AT_MOST, value))

    def bracketed(self) -> Expr:
        """Read what stands between round brackets."""
        return self._piecewise()

    def _sees_domain(self) -> bool:
        """Tell the colon in `n : n > 0` from that of the range `n:8`."""
        return self.kind == lexer.COLON and self.holds_comparison(self.end, ",;])")

    def _piecewise(self) -> Expr:
        """Read a value, which may come in pieces such as `n : n >= 0; 0 : n < 0`."""
        value, start = self.conditional(), self.start
        if self.kind != lexer.SEMICOLON and not self._sees_domain():
            return value
        values, denominators, domains = [value], [self.denominator], list[Condition]()
        while True:
            domains.append(self.formula() if self.accept(lexer.COLON) else TRUE)
            if not self.accept(lexer.SEMICOLON):
                break
            values.append(self.conditional())
            denominators.append(self.denominator)
        cases: list[tuple[Condition, Expr]] = []
        for index, each in enumerate(self.over_one_denominator(values, denominators)):
            cases = _with_piece(
                cases, all_of([domains[index], self.cases().where_defined(each)]), each
            )
            if len(cases) > _MOST_CASES:
                raise self.error(f"this value has over {_MOST_CASES} cases", start)
        return self.cases().choice([case[0] for case in cases], [case[1] for case in cases])


def answer_reader(text: str) -> IslReader:
    """Return a reader of a text that isl printed.

    isl may print three or more bounds on one term as a chain: `a > b <= i <= c` for
    `a > i and b <= i <= c`. It would not read that back as it was, so the chain is cut here.
    """
    return IslReader(_MISPRINT.sub(_cut_chain, text), "<isl>")


def _cut_chain(found: re.Match[str]) -> str:
    return f"{found.group()}{found.group(1)} and "


def _with_piece(
    cases: list[tuple[Condition, Expr]], domain: Condition, value: Expr
) -> list[tuple[Condition, Expr]]:
    """Add a piece to disjoint cases. Where pieces overlap, isl takes the sum of their values."""
    made: list[tuple[Condition, Expr]] = []
    alone = [domain]
    for other, old in cases:
        both = all_of([other, domain])
        if _may_hold(both):
            made += [(both, old.plus(value)), (all_of([other, domain.negated()]), old)]
            alone.append(other.negated())
        else:
            made.append((other, old))
    return [*made, (all_of(alone), value)]


def _may_hold(condition: Condition) -> bool:
    try:
        return condition.quantifier_depth() > 0 or Solver(0.1).find_point([condition]) is not None
    except UndecidedError:
        return True
