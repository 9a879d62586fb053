"""Affine expressions as C++: in `int` where no part can overflow it, and otherwise in 64 bits."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from polyir.affine.conditions import Constraint
from polyir.affine.expr import CEILDIV, FLOORDIV, MOD, PRODUCT, ZERO, Atom, Expr, constant
from polyir.affine.notation.mlir import positional
from polyir.analysis.values.facts import Facts
from polyir.codegen.numbers import INT, LONG, Scalar, cast, digits
from polyir.ir.core import Value
from polyir.support.errors import LimitError, UndecidedError

Span = tuple[int, int]  # the least value and the greatest

INT_SPAN: Span = (-(1 << 31) + 1, (1 << 31) - 1)
LONG_SPAN: Span = (-(1 << 63), (1 << 63) - 1)
_HELPERS = {FLOORDIV: "floor_div", CEILDIV: "ceil_div", MOD: "floor_mod"}


class _Variable(NamedTuple):
    scalar: Scalar
    span: Span
    value: Value | None


def fits_int(span: Span) -> bool:
    return INT_SPAN[0] <= span[0] <= INT_SPAN[1] and INT_SPAN[0] <= span[1] <= INT_SPAN[1]


class Indices:
    """Expressions over C++ variables. `facts` are those at the op that is being written."""

    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self._exprs: dict[Scalar, Expr] = {}
        self._variables: dict[str, _Variable] = {}

    def of(self, scalar: Scalar, value: Value | None = None, span: Span | None = None) -> Expr:
        """The first call for a variable says what is known of it."""
        if scalar.known is not None:
            return constant(int(cast(scalar, LONG).known or 0))
        if scalar not in self._exprs:
            found = self._exprs[scalar] = positional("x", len(self._exprs))
            widest = (-(1 << 31), (1 << 31) - 1) if scalar.number == INT else LONG_SPAN
            self._variables[found.atoms[0].key] = _Variable(scalar, span or widest, value)
        return self._exprs[scalar]

    def span(self, expr: Expr) -> Span:
        low = high = expr.constant
        for atom, factor in zip(expr.atoms, expr.coefficients, strict=True):
            ends = [factor * end for end in self._atom_span(atom)]
            low, high = low + min(ends), high + max(ends)
        return low, high

    def _atom_span(self, atom: Atom) -> Span:
        if not atom.operands:
            return self._variables[atom.key].span
        low, high = self.span(atom.operands[0])
        if atom.kind == PRODUCT:
            ends = [end * other for end in (low, high) for other in self.span(atom.operands[1])]
            return min(ends), max(ends)
        if not atom.divisor:
            return LONG_SPAN
        if atom.kind == MOD:
            return 0, atom.divisor - 1
        extra = atom.divisor - 1 if atom.kind == CEILDIV else 0
        return (low + extra) // atom.divisor, (high + extra) // atom.divisor

    def is_non_negative(self, expr: Expr) -> bool:
        """Whether that is proved."""
        if self.span(expr)[0] >= 0:
            return True
        atoms: dict[str, Atom] = {}
        expr.collect_atoms(atoms)
        values = {key: self._variables[key].value for key in atoms if key in self._variables}
        if None in values.values():
            return False
        self.facts.solver.restart_clock()
        try:
            meanings = {key: self.facts.model.expr_of(v) for key, v in values.items() if v}
            return self.facts.implies(Constraint(expr.substitute(meanings), False))
        except (UndecidedError, LimitError):
            return False

    def is_narrow(self, expr: Expr) -> bool:
        """Whether its terms and partial sums all fit in an `int`."""
        total = abs(expr.constant)
        for atom, factor in zip(expr.atoms, expr.coefficients, strict=True):
            total += abs(factor) * max(1, *map(abs, self._atom_span(atom)))
            room = atom.divisor if atom.kind == CEILDIV else 0
            if not all(self.is_narrow(each.shifted(room)) for each in atom.operands):
                return False
        return total <= INT_SPAN[1]

    def code(self, expr: Expr) -> str:
        is_alone = expr.coefficients == (1,) and not expr.constant and not expr.depth()
        return self._sum(expr, is_alone or self.is_narrow(expr))

    def _sum(self, expr: Expr, is_narrow: bool) -> str:
        terms: list[tuple[bool, str]] = []
        for atom, factor in zip(expr.atoms, expr.coefficients, strict=True):
            text = self._atom(atom, is_narrow)
            if abs(factor) != 1:
                text = f"{abs(factor)} * {text}" if not atom.operands else f"{text} * {abs(factor)}"
            terms.append((factor < 0, text))
        if not terms:
            return digits(max(min(expr.constant, LONG_SPAN[1]), LONG_SPAN[0]))
        if expr.constant:
            is_least = expr.constant == LONG_SPAN[0]
            terms.append(
                (False, "INT64_MIN") if is_least else (expr.constant < 0, str(abs(expr.constant)))
            )
        terms.sort(key=lambda term: term[0])
        first = "-" * terms[0][0] + terms[0][1]
        return first + "".join([f" {'-' if minus else '+'} {text}" for minus, text in terms[1:]])

    def _operand(self, expr: Expr, is_narrow: bool) -> str:
        text = self._sum(expr, is_narrow)
        return f"({text})" if " " in text else text

    def _atom(self, atom: Atom, is_narrow: bool) -> str:
        if not atom.operands:
            scalar = self._variables[atom.key].scalar
            return scalar.code if is_narrow and scalar.number == INT else cast(scalar, LONG).code
        left, right = atom.operands
        if atom.kind == PRODUCT:
            return f"{self._operand(left, is_narrow)} * {self._operand(right, is_narrow)}"
        is_positive = atom.divisor or self.is_non_negative(right.shifted(-1))
        if is_positive and self.is_non_negative(left):
            if atom.kind == CEILDIV and self.span(left.plus(right))[1] <= LONG_SPAN[1]:
                left = left.plus(right).shifted(-1)
            if atom.kind != CEILDIV or left is not atom.operands[0]:
                sign = "%" if atom.kind == MOD else "/"
                return f"{self._operand(left, is_narrow)} {sign} {self._operand(right, is_narrow)}"
        operands = f"{self._sum(left, is_narrow)}, {self._sum(right, is_narrow)}"
        return f"polyir::{_HELPERS[atom.kind]}<{'int' if is_narrow else LONG}>({operands})"

    def grouped(self, expr: Expr) -> str:
        text = self.code(expr)
        return f"({text})" if " " in text else text

    def extreme(self, which: str, exprs: Sequence[Expr]) -> tuple[str, Span]:
        """`which` is "min" or "max"."""
        spans, pick = [self.span(expr) for expr in exprs], min if which == "min" else max
        type_ = "int" if all(map(fits_int, spans)) else LONG
        text = self.code(exprs[0])
        for expr in exprs[1:]:
            text = f"polyir::{which}<{type_}>({text}, {self.code(expr)})"
        return text, (pick([span[0] for span in spans]), pick([span[1] for span in spans]))

    def test(self, expr: Expr, is_equality: bool) -> str:
        """That it is zero, or at least zero, with the negative terms on the other side."""
        if not expr.atoms:
            return str(expr.constant == 0 if is_equality else expr.constant >= 0).lower()
        left = ZERO
        for atom, factor in zip(expr.atoms, expr.coefficients, strict=True):
            if factor > 0:
                left = left.plus(Expr((atom,), (factor,), 0))
        right = left.minus(expr)
        if not left.atoms:
            left, right = right.shifted(-right.constant), constant(-right.constant)
            return f"{self.code(left)} {'==' if is_equality else '<='} {self.code(right)}"
        return f"{self.code(left)} {'==' if is_equality else '>='} {self.code(right)}"
