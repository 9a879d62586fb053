"""Sets as SMT-LIB 2 scripts."""

from __future__ import annotations

import re

from polyir.affine.conditions import AllOf, Condition, Constraint, Junction, sides
from polyir.affine.expr import CEILDIV, FLOORDIV, Atom, Expr
from polyir.affine.isl.text import decimal
from polyir.affine.quantifiers import Exists
from polyir.affine.spaces import Space
from polyir.support.errors import SetError

# Quoting does not free these: `|mod|` and `mod` are one symbol.
_RESERVED = re.compile(
    "_|abs|and|as|assert|distinct|div|divisible|echo|exists|exit|false|forall|is_int|ite|lambda"
    "|let|match|mod|not|or|par|pop|push|rem|reset|to_int|to_real|true|xor"
    "|BINARY|DECIMAL|HEXADECIMAL|NUMERAL|STRING"
)
_PLAIN = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def to_smtlib(space: Space, condition: Condition) -> str:
    """Return a script that is satisfiable if the set has a point.

    A name that SMT-LIB reserves gains a `!`, as in `mod!`.
    """
    names = dict.fromkeys(space.names() + condition.variables())
    lines = ["(set-logic ALL)", *[f"(declare-const {_symbol(name)} Int)" for name in names]]
    return "\n".join([*lines, f"(assert {_condition(condition)})", "(check-sat)", ""])


def _symbol(name: str) -> str:
    if _RESERVED.fullmatch(name):
        return f"{name}!"
    if "|" in name or "\\" in name:
        raise SetError(f"SMT-LIB cannot spell the name {name!r}")
    return name if _PLAIN.fullmatch(name) else f"|{name}|"


def _applied(operator: str, operands: list[str], neutral: str) -> str:
    if len(operands) > 1:
        return f"({operator} {' '.join(operands)})"
    return operands[0] if operands else neutral


def _condition(condition: Condition) -> str:
    if isinstance(condition, Constraint):
        left, relation, right = sides(condition)
        return f"({'=' if condition.is_equality else relation} {_expr(left)} {_expr(right)})"
    if isinstance(condition, Exists):
        bound = " ".join([f"({_symbol(name)} Int)" for name in condition.names])
        text = f"(exists ({bound}) {_condition(condition.body)})"
        return f"(not {text})" if condition.denied else text
    assert isinstance(condition, Junction)
    parts = [_condition(part) for part in condition.parts]
    if isinstance(condition, AllOf):
        return _applied("and", parts, "true")
    return _applied("or", parts, "false")


def _number(value: int) -> str:
    return decimal(value) if value >= 0 else f"(- {decimal(-value)})"


def _expr(expr: Expr) -> str:
    terms = [
        _atom(atom) if coefficient == 1 else f"(* {_number(coefficient)} {_atom(atom)})"
        for atom, coefficient in zip(expr.atoms, expr.coefficients, strict=True)
    ]
    return _applied("+", [*terms, _number(expr.constant)] if expr.constant else terms, "0")


def _atom(atom: Atom) -> str:
    """Write an atom. Divisors are positive, so SMT-LIB's Euclidean `div` rounds down."""
    if not atom.operands:
        return _symbol(atom.key)
    left, right = map(_expr, atom.operands)
    if atom.kind == CEILDIV:
        return f"(- (div (- {left}) {right}))"
    return f"({'div' if atom.kind == FLOORDIV else atom.kind} {left} {right})"
