"""Affine expressions as C++: in `int` where no part can overflow it, and otherwise in 64 bits."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from polyir.affine.conditions import Constraint
from polyir.affine.expr import CEILDIV, FLOORDIV, MOD, PRODUCT, ZERO, Atom, Expr, constant
from polyir.affine.intervals import Interval, interval_of, interval_of_atom
from polyir.affine.notation.mlir import positional
from polyir.analysis.values.facts import Facts
from polyir.codegen.numbers import INT, LONG, Scalar, cast, digits
from polyir.ir.core import Op, Value
from polyir.support.errors import LimitError, UndecidedError

INT_RANGE: Interval = (-(1 << 31) + 1, (1 << 31) - 1)
LONG_RANGE: Interval = (-(1 << 63), (1 << 63) - 1)
_HELPERS = {FLOORDIV: "floor_div", CEILDIV: "ceil_div", MOD: "floor_mod"}


class _IndexVariable(NamedTuple):
    """A C++ variable in an expression, with its range and the IR value that it holds, if any."""

    scalar: Scalar
    span: Interval
    value: Value | None


def fits_int(span: Interval) -> bool:
    """Return whether every value in `span`, and its negation, fits in an `int`."""
    return INT_RANGE[0] <= span[0] <= INT_RANGE[1] and INT_RANGE[0] <= span[1] <= INT_RANGE[1]


def index_type(is_narrow: bool) -> str:
    """Return the C++ type of an index that fits in an `int`, or of one that may not."""
    return "int" if is_narrow else str(LONG)


def _parenthesised(text: str) -> str:
    return f"({text})" if " " in text else text


class Indices:
    """Writes affine expressions over C++ variables.

    `facts` hold at the top of the function, and `place` is the op that is being written.
    """

    def __init__(self, facts: Facts, place: Op) -> None:
        self.facts, self.place = facts, place
        self._exprs: dict[Scalar, Expr] = {}
        self._variables: dict[str, _IndexVariable] = {}

    def of(self, scalar: Scalar, value: Value | None = None, span: Interval | None = None) -> Expr:
        """Return the expression for a scalar. The first call for a variable sets its range."""
        if scalar.known is not None:
            return constant(int(cast(scalar, LONG).known or 0))
        if scalar not in self._exprs:
            found = self._exprs[scalar] = positional("x", len(self._exprs))
            widest = (-(1 << 31), (1 << 31) - 1) if scalar.number == INT else LONG_RANGE
            self._variables[found.atoms[0].key] = _IndexVariable(scalar, span or widest, value)
        return self._exprs[scalar]

    def span(self, expr: Expr) -> Interval:
        """Return an interval that holds every value of `expr`."""
        return interval_of(expr, self._variable_span, LONG_RANGE)

    def _variable_span(self, key: str) -> Interval:
        return self._variables[key].span

    def is_non_negative(self, expr: Expr) -> bool:
        """Return whether `expr >= 0` is proved at the current op."""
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
            return self.facts.at(self.place).implies(Constraint(expr.substitute(meanings), False))
        except (UndecidedError, LimitError):
            return False

    def is_narrow(self, expr: Expr) -> bool:
        """Return whether the terms and the partial sums of `expr` all fit in an `int`."""
        total = abs(expr.constant)
        for atom, factor in zip(expr.atoms, expr.coefficients, strict=True):
            span = interval_of_atom(atom, self._variable_span, LONG_RANGE)
            total += abs(factor) * max(1, *map(abs, span))
            room = atom.divisor if atom.kind == CEILDIV else 0
            if not all(self.is_narrow(each.shifted(room)) for each in atom.operands):
                return False
        return total <= INT_RANGE[1]

    def code(self, expr: Expr) -> str:
        """Return the C++ for `expr`."""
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
            return digits(max(min(expr.constant, LONG_RANGE[1]), LONG_RANGE[0]))
        if expr.constant == LONG_RANGE[0]:
            terms.append((False, "INT64_MIN"))
        elif expr.constant:
            terms.append((expr.constant < 0, str(abs(expr.constant))))
        terms.sort(key=lambda term: term[0])
        first = ("-" if terms[0][0] else "") + terms[0][1]
        return first + "".join([f" {'-' if minus else '+'} {text}" for minus, text in terms[1:]])

    def _operand(self, expr: Expr, is_narrow: bool) -> str:
        return _parenthesised(self._sum(expr, is_narrow))

    def _atom(self, atom: Atom, is_narrow: bool) -> str:
        if not atom.operands:
            scalar = self._variables[atom.key].scalar
            return scalar.code if is_narrow and scalar.number == INT else cast(scalar, LONG).code
        left, right = atom.operands
        if atom.kind == PRODUCT:
            return f"{self._operand(left, is_narrow)} * {self._operand(right, is_narrow)}"
        is_positive = atom.divisor or self.is_non_negative(right.shifted(-1))
        if is_positive and self.is_non_negative(left):
            if atom.kind == CEILDIV and self.span(left.plus(right))[1] <= LONG_RANGE[1]:
                left = left.plus(right).shifted(-1)
            if atom.kind != CEILDIV or left is not atom.operands[0]:
                sign = "%" if atom.kind == MOD else "/"
                return f"{self._operand(left, is_narrow)} {sign} {self._operand(right, is_narrow)}"
        operands = f"{self._sum(left, is_narrow)}, {self._sum(right, is_narrow)}"
        return f"polyir::{_HELPERS[atom.kind]}<{index_type(is_narrow)}>({operands})"

    def grouped(self, expr: Expr) -> str:
        """Return the C++ for `expr`, in parentheses if it needs them as an operand."""
        return _parenthesised(self.code(expr))

    def extreme(self, which: str, exprs: Sequence[Expr]) -> tuple[str, Interval]:
        """Return the C++ and the range of the "min" or the "max" of `exprs`, as `which` says."""
        spans, pick = [self.span(expr) for expr in exprs], min if which == "min" else max
        type_ = index_type(all(map(fits_int, spans)))
        text = self.code(exprs[0])
        for expr in exprs[1:]:
            text = f"polyir::{which}<{type_}>({text}, {self.code(expr)})"
        return text, (pick([span[0] for span in spans]), pick([span[1] for span in spans]))

    def test(self, expr: Expr, is_equality: bool) -> str:
        """Return the C++ for `expr == 0` or `expr >= 0`, with negative terms on the other side."""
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
