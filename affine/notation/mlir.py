"""MLIR's spelling of affine expressions, maps and sets: reading and writing.

`*`, `floordiv`, `ceildiv` and `mod` share one precedence and group to the left. A minus
sign binds tighter: `-d0 mod 3` is `(-d0) mod 3`.
"""

from __future__ import annotations

from typing import Final

from polyir.affine.conditions import Constraint
from polyir.affine.expr import (
    CEILDIV,
    FLOORDIV,
    MOD,
    PRODUCT,
    Atom,
    Expr,
    Sum,
    combine,
    constant,
    variable,
)
from polyir.affine.isl.text import decimal
from polyir.support.errors import LimitError
from polyir.support.limits import MAX_BITS, TOO_MANY_DIGITS
from polyir.support.scanner import Scanner

_DIVISIONS: Final = (FLOORDIV, CEILDIV, MOD)
_positional: Final[dict[str, dict[int, Expr]]] = {}


def positional(prefix: str, index: int) -> Expr:
    """Return the variable `d0`, `s1` and so on, from a cache."""
    known = _positional.get(prefix)
    if known is None:
        known = _positional[prefix] = {}
    found = known.get(index)
    if found is None:
        found = known[index] = variable(prefix + str(index))
    return found


class ExprReader:
    """Reads expressions over declared names.

    In an MLIR file, those become `d0`, `s0` and so on, and a number has 64 bits.
    """

    def __init__(self, scanner: Scanner, is_in_file: bool) -> None:
        self.allows_semi_affine = True
        self.scanner = scanner
        self.dims: list[str] = []
        self.symbols: list[str] = []
        self.distributed = False  # It is set once a sum has been multiplied out.
        self._is_in_file = is_in_file
        self._variables: dict[str, Expr] = {}

    def header(self) -> None:
        """Read the dimensions and symbols, as in `(i, j)[n]`."""
        self.scanner.expect("(")
        self._declare(self.dims, "d", ")")
        if self.scanner.accept("["):
            self._declare(self.symbols, "s", "]")

    def _declare(self, names: list[str], prefix: str, closer: str) -> None:
        while self.scanner.more(closer, not names):
            start = self.scanner.position
            name = self.scanner.word()
            if name in self._variables:
                raise self.scanner.error(f"'{name}' is declared twice", start)
            found = positional(prefix, len(names)) if self._is_in_file else variable(name)
            self._variables[name] = found
            names.append(found.atoms[0].key)

    def expressions(self, closer: str) -> list[Expr]:
        """Read expressions separated by commas, up to and including `closer`."""
        found: list[Expr] = []
        while self.scanner.more(closer, not found):
            found.append(self.expression())
        return found

    def constraints(self) -> list[Constraint]:
        """Read the constraints of a set, as in `(i >= 0, n - i == 1)`."""
        scanner = self.scanner
        found: list[Constraint] = []
        scanner.expect("(")
        while scanner.more(")", not found):
            left = self.expression()
            relation = scanner.next_character()
            start = scanner.position
            if relation not in ("<", ">", "=") or not scanner.accept(relation):
                raise scanner.expected("'>=', '<=' or '=='")
            if not scanner.accept("="):
                raise scanner.error("MLIR's sets compare with '>=', '<=' or '=='", start)
            right = self.expression()
            difference = right.minus(left) if relation == "<" else left.minus(right)
            found.append(Constraint(difference, relation == "="))
        return found

    def expression(self) -> Expr:
        """Read a sum of terms."""
        first = self._term()
        total: Sum | None = None
        while True:
            sign = self.scanner.next_character()
            if sign != "+" and sign != "-":
                return first if total is None else total.finish()
            self.scanner.expect(sign)
            if total is None:
                total = Sum()
                total.add(first, 1)
            total.add(self._term(), 1 if sign == "+" else -1)

    def _term(self) -> Expr:
        scanner = self.scanner
        left = self._operand()
        while True:
            start = scanner.position
            kind = scanner.next_character()
            if kind != PRODUCT:
                kind = scanner.peek_word() if kind.isalpha() else ""
                if kind not in _DIVISIONS:
                    return left
            scanner.expect(kind)
            left = self.operation(kind, left, self._operand(), start)

    def operation(self, kind: str, left: Expr, right: Expr, start: int) -> Expr:
        """Return `left kind right`, or raise a ParseError at `start` if that is not allowed."""
        problem = "" if self.allows_semi_affine else why_not_affine(kind, left, right)
        if problem:
            raise self.scanner.error(problem, start)
        try:
            result = combine(kind, left, right)
        except LimitError as error:
            raise self.scanner.error(str(error), start) from None
        if kind == PRODUCT and (_is_scaled_sum(left, right) or _is_scaled_sum(right, left)):
            self.distributed = True
        if any(
            number.bit_length() > MAX_BITS for number in (result.constant, *result.coefficients)
        ):
            raise self.scanner.error(TOO_MANY_DIGITS, start)
        return result

    def _operand(self) -> Expr:
        scanner = self.scanner
        sign = 1
        while scanner.accept("-"):
            sign = -sign
        if scanner.accept("("):
            scanner.descend()
            operand = self.expression()
            scanner.expect(")")
            scanner.ascend()
        elif scanner.next_character().isdigit():
            operand = constant(scanner.index() if self._is_in_file else scanner.integer())
        else:
            operand = self.name()
        return operand.scaled(sign)

    def name(self) -> Expr:
        """Read a declared dimension or symbol."""
        start = self.scanner.position
        name = self.scanner.word("a name, a number or '('")
        found = self._variables.get(name)
        if found is None:
            raise self.scanner.error(f"'{name}' is not a declared dimension or symbol", start)
        return found


def why_not_affine(kind: str, left: Expr, right: Expr) -> str:
    """Return why `left kind right` is not affine, or "" if it is."""
    if kind == PRODUCT:
        return "a product of variables is not linear" if left.atoms and right.atoms else ""
    if right.atoms:
        return "a division by a variable is not linear"
    if right.constant == 0:
        return "division by zero"
    return "the divisor must be positive" if right.constant < 0 else ""


def _is_scaled_sum(expr: Expr, factor: Expr) -> bool:
    terms = len(expr.atoms) + (1 if expr.constant else 0)
    return terms > 1 and not factor.atoms and abs(factor.constant) > 1


def write_constraint(constraint: Constraint, names: dict[str, str] | None = None) -> str:
    """Return a constraint as MLIR prints it. `names` renames variables."""
    return write_expr(constraint.expr, names or {}) + (
        " == 0" if constraint.is_equality else " >= 0"
    )


def write_expr(expr: Expr, names: dict[str, str]) -> str:
    """Return an expression as MLIR prints it. `names` renames variables."""
    if len(expr.atoms) == 1 and expr.coefficients[0] == 1 and not expr.constant:
        return _write_atom(expr.atoms[0], names)
    parts: list[str] = []
    indices = range(len(expr.atoms))
    variables = [k for k in indices if not expr.atoms[k].operands]
    for index in variables + [k for k in indices if expr.atoms[k].operands]:
        atom, coefficient = expr.atoms[index], expr.coefficients[index]
        text = _write_atom(atom, names)
        factor = abs(coefficient) if parts else coefficient
        if factor != 1:
            text = f"({text})" if atom.operands else text
            text = "-" + text if factor == -1 else f"{text} * {decimal(factor)}"
        parts.append(("- " if coefficient < 0 else "+ ") + text if parts else text)
    return write_sum(parts, expr.constant)


def write_sum(terms: list[str], offset: int) -> str:
    """Join terms that already have their signs, and add the constant `offset`."""
    if not terms:
        return decimal(offset)
    text = " ".join(terms)
    return f"{text} {'-' if offset < 0 else '+'} {decimal(abs(offset))}" if offset else text


def _write_atom(atom: Atom, names: dict[str, str]) -> str:
    if not atom.operands:
        return names.get(atom.key, atom.key)
    left, right = atom.operands
    return f"{_write_operand(left, names)} {atom.kind} {_write_operand(right, names)}"


def _write_operand(expr: Expr, names: dict[str, str]) -> str:
    text = write_expr(expr, names)
    return f"({text})" if " " in text or text[0] == "-" else text
