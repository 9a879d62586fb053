"""Reads the conditions of isl's notation, and bare ones: `0 <= i, j < 8 and not i = j`."""

from __future__ import annotations

import re
from typing import Final

from polyir.affine.conditions import FALSE, TRUE, AllOf, Condition, Constraint, all_of, any_of
from polyir.affine.expr import Expr, variable
from polyir.affine.notation import lexer
from polyir.affine.notation.arithmetic_reader import ArithmeticReader
from polyir.affine.quantifiers import exists

_BRACKET_OR_LOGIC: Final = re.compile(
    r"[()<>=,;\]\u2260\u2264-\u2267\u2a7d\u2a7e]|#[^\n]*|(?<![\w%])(?i:true|false)\b"
)


_STRUCTURE: Final = re.compile(r"[()\[\]{},;:?]|#[^\n]*")


class FormulaReader(ArithmeticReader):
    """A reader of comparisons, logical connectives, quantifiers and conditional values."""

    def __init__(self, text: str, filename: str, is_isl: bool) -> None:
        super().__init__(text, filename, is_isl)
        self._has_question = "?" in text

    def bracketed(self) -> Expr:
        """Read what stands between round brackets."""
        return self.conditional()

    def conditional(self) -> Expr:
        """Read an expression, or `condition ? value : value`, and return its numerator."""
        if not self._has_question or self._end_of_premise(self.start) < 0:
            return self.expression()
        self.descend()
        premise = self.formula()
        self.expect(lexer.QUESTION)
        chosen, below = self.conditional(), self.denominator
        self.expect(lexer.COLON)
        values = self.over_one_denominator([chosen, self.conditional()], [below, self.denominator])
        self.depth -= 1
        return self.cases().choice([premise, premise.negated()], values)

    def _end_of_premise(self, start: int) -> int:
        """Return the place of the `?` that makes the value at `start` conditional, or -1."""
        depth = 0
        for found in _STRUCTURE.finditer(self.text, start):
            mark = found.group()
            depth += 1 if mark in "([" else -1 if mark in ")]" else 0
            if depth < 0 or (depth == 0 and mark in ",;:}?"):
                return found.start() if mark == "?" else -1
        return -1

    def formula(self) -> Condition:
        """Read a whole condition, in which `implies` binds the loosest."""
        premise = self._disjunction()
        if self.accept_keyword("implies"):
            return any_of([premise.negated(), self._disjunction()])
        return premise

    def _disjunction(self) -> Condition:
        parts = [self._conjunction()]
        while self.accept_keyword("or") or self.accept(lexer.BAR):
            parts.append(self._conjunction())
        return parts[0] if len(parts) == 1 else any_of(parts)

    def _conjunction(self) -> Condition:
        parts: list[Condition] = []
        self._conjunct(parts)
        while self.accept_keyword("and") or self.accept(lexer.AMPERSAND):
            self._conjunct(parts)
        return parts[0] if len(parts) == 1 else AllOf(tuple(parts))

    def _conjunct(self, parts: list[Condition]) -> None:
        if not self.keyword and self.kind != lexer.OPEN and self.kind != lexer.BANG:
            self._comparisons(parts)
            return
        negated = False
        while self._accept_unless_declared("not") or self.accept(lexer.BANG):
            negated = not negated
        found = self._positive_conjunct()
        found = found.negated() if negated else found
        parts += found.parts if isinstance(found, AllOf) else (found,)

    def _accept_unless_declared(self, keyword: str) -> bool:
        return self.keyword == keyword and self.word not in self.names and self.accept(lexer.WORD)

    def _positive_conjunct(self) -> Condition:
        if self._accept_unless_declared("true"):
            return TRUE
        if self._accept_unless_declared("false"):
            return FALSE
        if self._accept_unless_declared("exists"):
            return self._quantified()
        if self.kind == lexer.OPEN and self.holds_comparison(self.end, ")"):
            start = self.open_bracket(lexer.OPEN)
            found = self.formula()
            self.close_bracket(lexer.CLOSE, start)
            return found
        parts: list[Condition] = []
        self._comparisons(parts)
        return all_of(parts)

    def holds_comparison(self, start: int, ends: str) -> bool:
        """Return whether a condition, and not a value, runs from `start` to one of the `ends`.

        That tells `(i + 1 >= 0)` from `(i + 1) >= 0` and from `(i > 0 ? 1 : 2) >= j`.
        """
        depth, position = 0, self._past_premise(start)
        value_depth = 0 if position > start else -1  # The comparisons in a value do not count.
        while found := _BRACKET_OR_LOGIC.search(self.text, position):
            token, position = found.group(), found.end()
            if token == "(":
                depth += 1
                if value_depth < 0 and self._past_premise(position) > position:
                    value_depth = depth
            elif depth == 0 and token in ends:
                return False
            elif token == ")":
                value_depth, depth = -1 if value_depth == depth else value_depth, depth - 1
            elif value_depth < 0 and token[0] not in "#,;]" and token not in self.names:
                return True
        return False

    def _past_premise(self, start: int) -> int:
        return max(self._end_of_premise(start), start) if self._has_question else start

    def _quantified(self) -> Condition:
        """Read `exists (a, b = floor(i/2) : ...)`. Without brackets it reaches as far as it can."""
        self.descend()
        start = self.start
        bracketed = self.accept(lexer.OPEN)
        shadowed: dict[str, Expr | None] = {}
        keys: list[str] = []
        parts: list[Condition] = []
        while not keys or self.accept(lexer.COMMA):
            name = self.new_name()
            keys.append(f"?e{self.depth}.{len(keys)}")
            if self.accept(lexer.EQUALS):
                parts.append(self.equal_to_expression(variable(keys[-1])))
            shadowed.setdefault(name, self.names.get(name))
            self.names[name] = variable(keys[-1])
        self.expect(lexer.COLON)
        parts.append(self.formula())
        if bracketed:
            self.close_bracket(lexer.CLOSE, start)
        else:
            self.depth -= 1
        for name, outer in shadowed.items():
            if outer is None:
                del self.names[name]
            else:
                self.names[name] = outer
        return exists(keys, all_of(parts))

    def new_name(self) -> str:
        """Read a name that is being declared."""
        self.notice_ssa_name()
        if self.kind != lexer.WORD:
            raise self.expected("a name")
        name = self.word
        self.advance()
        return name

    def equal_to_expression(self, subject: Expr) -> Condition:
        """Read an expression, and return the condition that `subject` equals it."""
        value = self.conditional()
        return self.related(subject.scaled(self.denominator), lexer.EQUALS, value)

    def _comparisons(self, parts: list[Condition]) -> None:
        """Read a chain of comparisons, in which each side may list several expressions."""
        left = self._side()
        if not _is_relation(self.kind):
            if self.kind == lexer.PERCENT or self.keyword == "mod" or self.kind == lexer.STAR:
                raise self.error("isl's notation needs brackets around what precedes", self.start)
            raise self.expected("a comparison, such as '<=' or '='")
        while _is_relation(self.kind):
            relation, start = self.kind, self.start
            is_strict = relation == lexer.LESS or relation == lexer.GREATER
            self.advance()
            if is_strict and self.is_isl and self.start == start + 1 and _is_relation(self.kind):
                left = self._lexicographic(left, relation, start, parts)
                continue
            right = self._side()
            for one, below_one in left:
                for other, below_other in right:
                    found = self.related(one.scaled(below_other), relation, other.scaled(below_one))
                    if isinstance(found, AllOf):
                        parts += found.parts
                    else:
                        parts.append(found)
            left = right

    def _lexicographic(
        self, left: list[tuple[Expr, int]], strict: int, start: int, parts: list[Condition]
    ) -> list[tuple[Expr, int]]:
        """Read the rest of `a, b << c, d`, `<<=`, `>>` or `>>=`, and return its right side."""
        last = self.kind
        if last != strict and last != (lexer.AT_MOST if strict == lexer.LESS else lexer.AT_LEAST):
            raise self.expected("a name, a number or '('")
        self.advance()
        right = self._side()
        if len(left) != len(right):
            raise self.error("a lexicographic comparison needs lists of one length", start)
        if any(below != 1 for _, below in left + right):
            raise self.error("a lexicographic comparison needs integers; use floor()", start)
        ties: list[Condition] = []
        ways: list[Condition] = []
        for index in range(len(left)):
            one, other = left[index][0], right[index][0]
            relation = last if index == len(left) - 1 else strict
            ways.append(all_of([*ties, self.related(one, relation, other)]))
            ties.append(self.related(one, lexer.EQUALS, other))
        parts.append(any_of(ways))
        return right

    def _side(self) -> list[tuple[Expr, int]]:
        values = [(self.expression(), self.denominator)]
        while self.accept(lexer.COMMA):
            values.append((self.expression(), self.denominator))
        return values

    def related(self, left: Expr, relation: int, right: Expr) -> Condition:
        """Return the comparison of `left` and `right` by the token kind `relation`."""
        ascending = relation == lexer.LESS or relation == lexer.AT_MOST
        gap = right.minus(left) if ascending else left.minus(right)
        if relation == lexer.LESS or relation == lexer.GREATER:
            gap = gap.shifted(-1)
        if relation == lexer.UNEQUAL and self.extrema is not None:
            return self.extrema.expand_unequal(gap)
        constraint = Constraint(gap, relation == lexer.EQUALS or relation == lexer.UNEQUAL)
        found = constraint if self.extrema is None else self.extrema.expand(constraint)
        return found.negated() if relation == lexer.UNEQUAL else found


def _is_relation(kind: int) -> bool:
    return lexer.AT_MOST <= kind <= lexer.UNEQUAL or lexer.LESS <= kind <= lexer.GREATER
