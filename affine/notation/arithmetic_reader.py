"""Reads the expressions of isl's notation and of bare conditions.

Bare conditions have Python's precedence. In isl, `mod` binds tighter than a leading factor or
sign: at `i = 2`, `2*i mod 3` is 4 and `-i mod 3` is -2, where Python gives 1 for both.

`/` is exact, so a value is a fraction: each method returns the numerator, and leaves the
denominator in `self.denominator`.
"""

from __future__ import annotations

from math import lcm
from typing import Final

from polyir.affine.expr import (
    CEILDIV,
    FLOORDIV,
    MOD,
    PRODUCT,
    Expr,
    Sum,
    combine,
    constant,
    floor_divide,
    variable,
)
from polyir.affine.notation import lexer
from polyir.affine.notation.extrema import Extrema
from polyir.affine.notation.lexer import Lexer
from polyir.affine.notation.mlir import why_not_affine
from polyir.support.limits import MAX_BITS, TOO_MANY_DIGITS

_EXACT_DIVISION: Final = "/"
_ROUNDINGS: Final = {"floor": FLOORDIV, "floord": FLOORDIV, "ceil": CEILDIV, "ceild": CEILDIV}
_OPERATOR_WORDS: Final = ("and", "or", "implies", "mod", "floordiv", "ceildiv")
_SHORT_SUM: Final = 16
_SMALL: Final = 1 << 30


class ArithmeticReader(Lexer):
    """A reader of expressions. In bare text, a name's first use adds it to `free`."""

    def __init__(self, text: str, filename: str, is_isl: bool) -> None:
        super().__init__(text, filename)
        self.is_isl = is_isl
        self.names: dict[str, Expr] = {}
        self.free: list[str] = []
        self.denominator = 1
        self.extrema: Extrema | None = None

    def expression(self) -> Expr:
        """Read a sum of terms, and return its numerator."""
        total = self._term()
        denominator = self.denominator
        long_sum: Sum | None = None
        while self.kind == lexer.PLUS or self.kind == lexer.MINUS:
            sign, start = 1 if self.kind == lexer.PLUS else -1, self.start
            self.advance()
            term = self._term()
            if self.denominator != denominator:
                common = lcm(denominator, self.denominator)
                if long_sum is not None:
                    total, long_sum = total.plus(long_sum.finish()), None
                total = self._scaled(total, common // denominator, start)
                sign, denominator = sign * (common // self.denominator), common
            if len(total.atoms) < _SHORT_SUM:
                total = total.plus(term, sign)
            else:
                long_sum = long_sum or Sum()
                long_sum.add(term, sign)
        self.denominator = denominator
        return total if long_sum is None else total.plus(long_sum.finish())

    def _term(self) -> Expr:
        return self._isl_factor(True) if self.is_isl else self._python_term()

    def _python_term(self) -> Expr:
        left = self._signed_operand()
        while True:
            kind = self._operator()
            if not kind:
                return left
            left = self._apply(kind, left)

    def _isl_factor(self, leads: bool) -> Expr:
        """Read a term of isl's. A sign belongs to a number only where it leads: `-7 mod 3` is 2."""
        sign = self._signs()
        if self.kind == lexer.NUMBER:
            start, number = self.start, self._literal()
            if leads:
                number, sign = sign * number, 1
            if self.accept(lexer.STAR) or self._sees_implied_factor():
                self.descend()
                value = self._scaled(self._isl_factor(False), number, start)
                self.depth -= 1
            else:
                value, self.denominator = constant(number), 1
        else:
            value = self._operand()
        if self.kind == lexer.PERCENT or self.keyword == "mod":
            self.advance()
            return self._apply(MOD, value).scaled(sign)
        while self.accept(lexer.STAR):
            value = self._apply(PRODUCT, value)
        if self.accept(lexer.SLASH):
            value = self._apply(_EXACT_DIVISION, value)
        if self.accept(lexer.FLOOR_SLASH):
            value = self._apply(FLOORDIV, value)
        return value.scaled(sign)

    def _operator(self) -> str:
        """Consume an operator of a product's precedence, and return its kind, or "" if none."""
        if self.kind == lexer.STAR:
            kind = PRODUCT
        elif self.kind == lexer.PERCENT or self.keyword == "mod":
            kind = MOD
        elif self.kind == lexer.FLOOR_SLASH or self.keyword == "floordiv":
            kind = FLOORDIV
        elif self.keyword == "ceildiv":
            kind = CEILDIV
        elif self.kind == lexer.SLASH:
            kind = _EXACT_DIVISION
        else:
            follows_digit = self.start > 0 and self.text[self.start - 1].isdigit()
            return PRODUCT if follows_digit and self._sees_implied_factor() else ""
        self.advance()
        return kind

    def _sees_implied_factor(self) -> bool:
        """Return whether a name follows that multiplies without a `*`, as in `2i`."""
        return self.kind == lexer.WORD and self.keyword not in _OPERATOR_WORDS

    def _apply(self, kind: str, left: Expr) -> Expr:
        """Read the right operand, and apply the operator."""
        below, start = self.denominator, self.start
        right = self._signed_operand()
        is_negative = not right.atoms and right.constant < 0
        problem = why_not_affine(kind, left, right)
        if problem and (self.is_isl or not is_negative):
            raise self.error(problem, start)
        if kind == PRODUCT:
            self.denominator *= below
            if right.atoms:
                left, right = right, left
            return self._scaled(left, right.constant, start)
        left, divisor = self._scaled(left, self.denominator, start), right.constant * below
        if divisor.bit_length() > MAX_BITS:
            raise self.error(TOO_MANY_DIGITS, start)
        if kind == _EXACT_DIVISION:
            self.denominator = abs(divisor)
            return left.scaled(-1 if is_negative else 1)
        self.denominator = self.denominator * below if kind == MOD else 1
        return floor_divide(kind, left, divisor)

    def _scaled(self, expr: Expr, factor: int, start: int) -> Expr:
        result = expr.scaled(factor)
        for number in result.coefficients:
            self._check_size(number, start)
        self._check_size(result.constant, start)
        return result

    def _check_size(self, number: int, start: int) -> None:
        if not -_SMALL < number < _SMALL and number.bit_length() > MAX_BITS:
            raise self.error(TOO_MANY_DIGITS, start)

    def _signs(self) -> int:
        sign = 1
        while self.kind == lexer.MINUS or self.kind == lexer.PLUS:
            sign = -sign if self.kind == lexer.MINUS else sign
            self.advance()
        return sign

    def _signed_operand(self) -> Expr:
        sign = self._signs()
        return self._operand().scaled(sign)

    def _literal(self) -> int:
        """Read a number such as `8`, `2^3` or `2**3`."""
        start, number = self.start, self.number
        self.advance()
        if self.kind == lexer.STAR and self.text.startswith("*", self.end):
            self.advance()
        elif self.kind != lexer.CARET:
            return number
        self.advance()
        if self.kind != lexer.NUMBER:
            raise self.expected("a whole exponent")
        if self.number * (number.bit_length() - 1) > MAX_BITS:
            raise self.error(TOO_MANY_DIGITS, start)
        power: int = number**self.number
        self.advance()
        return power

    def _operand(self) -> Expr:
        self.denominator = 1
        if self.kind == lexer.NUMBER:
            return constant(self._literal())
        if self.kind == lexer.OPEN:
            start = self.open_bracket(lexer.OPEN)
            value = self.bracketed()
            self.close_bracket(lexer.CLOSE, start)
            return value
        if self.kind == lexer.OPEN_SQUARE and self.is_isl:  # This is isl's old spelling of floor.
            start = self.open_bracket(lexer.OPEN_SQUARE)
            value = self._rounded(FLOORDIV, self.expression())
            self.close_bracket(lexer.CLOSE_SQUARE, start)
            return value
        if self.keyword and self.following_character() == "(":
            return self._call()
        return self._variable()

    def bracketed(self) -> Expr:
        """Read what stands between round brackets."""
        return self.expression()

    def _variable(self) -> Expr:
        self.notice_ssa_name()
        if self.kind != lexer.WORD:
            raise self.expected("a name, a number or '('")
        start, name = self.start, self.word
        found = self.names.get(name)
        if found is None:
            if self.keyword in _OPERATOR_WORDS[:3]:
                raise self.expected("a name, a number or '('")
            if self.is_isl:
                raise self.error(f"'{name}' is not a declared dimension or parameter", start)
            found = self.names[name] = variable(name)
            self.free.append(name)
        self.advance()
        if self.kind == lexer.CARET or (
            self.kind == lexer.STAR and self.text.startswith("*", self.end)
        ):
            raise self.error("a power of a variable is not linear", self.start)
        if self.kind == lexer.OPEN:
            raise self.error(f"'{name}' is not a function; write '*' to multiply", start)
        return found

    def notice_ssa_name(self) -> None:
        """Turn a `%` into the start of a name such as `%arg0`, where a name is expected."""
        if self.kind == lexer.PERCENT and self.text[self.end : self.end + 1].strip():
            self.read_word(self.start)
            if len(self.word) == 1:
                raise self.expected("a name")

    def _rounded(self, kind: str, value: Expr) -> Expr:
        divisor, self.denominator = self.denominator, 1
        return combine(kind, value, constant(divisor))

    def _call(self) -> Expr:
        function = self.keyword
        if function not in _ROUNDINGS and function != "min" and function != "max":
            raise self.expected("a name, a number or '('")
        self.advance()
        start = self.open_bracket(lexer.OPEN)
        value = self.expression()
        if function not in _ROUNDINGS:
            value = self._extremum(function == "min", value)
        elif function.endswith("d"):
            self.expect(lexer.COMMA)
            value = self._apply(_ROUNDINGS[function], value)
        else:
            value = self._rounded(_ROUNDINGS[function], value)
        self.close_bracket(lexer.CLOSE, start)
        return value

    def _extremum(self, is_minimum: bool, first: Expr) -> Expr:
        values, denominators = [first], [self.denominator]
        while self.accept(lexer.COMMA):
            values.append(self.expression())
            denominators.append(self.denominator)
        return self.cases().stand_in(is_minimum, self.over_one_denominator(values, denominators))

    def cases(self) -> Extrema:
        """Return the table of the values that have cases."""
        self.extrema = self.extrema or Extrema()
        return self.extrema

    def over_one_denominator(self, values: list[Expr], denominators: list[int]) -> list[Expr]:
        """Return the numerators of some fractions over a common `self.denominator`."""
        common = self.denominator = lcm(*denominators)
        return [value.scaled(common // denominators[k]) for k, value in enumerate(values)]
