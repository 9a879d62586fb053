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
    r"[()<>=\u2260\u2264-\u2267\u2a7d\u2a7e]|#[^\n]*|(?<![\w%])(?i:true|false)\b"
)


class FormulaReader(ArithmeticReader):
    """A reader of comparisons, logical connectives and quantifiers."""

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
        if self.kind == lexer.OPEN and self._brackets_hold_a_formula():
            start = self.open_bracket(lexer.OPEN)
            found = self.formula()
            self.close_bracket(lexer.CLOSE, start)
            return found
        parts: list[Condition] = []
        self._comparisons(parts)
        return all_of(parts)

    def _brackets_hold_a_formula(self) -> bool:
        """Tell a bracketed condition, `(i + 1 >= 0)`, from an expression, `(i + 1) >= 0`."""
        depth, position = 1, self.end
        while depth:
            found = _BRACKET_OR_LOGIC.search(self.text, position)
            if found is None:
                return False
            token, position = found.group(), found.end()
            if token == "(" or token == ")":
                depth += 1 if token == "(" else -1
            elif token[0] != "#" and token not in self.names:
                return True
        return False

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
        value = self.expression()
        return self.related(subject.scaled(self.denominator), lexer.EQUALS, value)

    def _comparisons(self, parts: list[Condition]) -> None:
        """Read a chain of comparisons, in which each side may list several expressions."""
        left = self._side()
        if not _is_relation(self.kind):
            if self.kind == lexer.PERCENT or self.keyword == "mod" or self.kind == lexer.STAR:
                raise self.error("isl's notation needs brackets around what precedes", self.start)
            raise self.expected("a comparison, such as '<=' or '='")
        while _is_relation(self.kind):
            relation = self.kind
            self.advance()
            right = self._side()
            for one, below_one in left:
                for other, below_other in right:
                    found = self.related(one.scaled(below_other), relation, other.scaled(below_one))
                    if isinstance(found, AllOf):
                        parts += found.parts
                    else:
                        parts.append(found)
            left = right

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
        constraint = Constraint(gap, relation == lexer.EQUALS or relation == lexer.UNEQUAL)
        found = constraint if self.extrema is None else self.extrema.expand(constraint)
        return found.negated() if relation == lexer.UNEQUAL else found


def _is_relation(kind: int) -> bool:
    return lexer.AT_MOST <= kind <= lexer.UNEQUAL or lexer.LESS <= kind <= lexer.GREATER
