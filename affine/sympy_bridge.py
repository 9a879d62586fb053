"""Expressions and conditions, to and from sympy. Importing this module imports sympy."""

from __future__ import annotations

from math import lcm
from typing import Any

from polyir.affine.arguments import as_names
from polyir.affine.conditions import (
    FALSE,
    TRUE,
    AllOf,
    Condition,
    Constraint,
    Junction,
    all_of,
    any_of,
    sides,
)
from polyir.affine.expr import (
    CEILDIV,
    FLOORDIV,
    MOD,
    PRODUCT,
    Atom,
    Expr,
    Sum,
    constant,
    floor_divide,
    variable,
)
from polyir.affine.notation.extrema import Extrema
from polyir.support.errors import ArgumentTypeError, SetError
from polyir.support.interrupts import uninterrupted

with uninterrupted():
    import sympy

_RELATIONS = {"==": sympy.Eq, "<=": sympy.Le, ">=": sympy.Ge}


def expr_to_sympy(expr: Expr) -> sympy.Expr:
    """Return a sympy expression in which each variable is `sympy.Symbol(name, integer=True)`."""
    terms = [c * _atom_to_sympy(a) for a, c in zip(expr.atoms, expr.coefficients, strict=True)]
    return sympy.Add(sympy.Integer(expr.constant), *terms)


def _atom_to_sympy(atom: Atom) -> sympy.Expr:
    if not atom.operands:
        return sympy.Symbol(atom.key, integer=True)
    left, right = map(expr_to_sympy, atom.operands)
    if atom.kind == PRODUCT:
        return left * right
    if atom.kind != MOD:
        return (sympy.floor if atom.kind == FLOORDIV else sympy.ceiling)(left / right)
    if left.has(sympy.Mod):  # sympy simplifies some nested remainders wrongly.
        return left - right * sympy.floor(left / right)
    return sympy.Mod(left, right)


def condition_to_sympy(condition: Condition) -> sympy.logic.boolalg.Boolean:
    """Return the sympy form of a condition that has no quantifiers."""
    if isinstance(condition, Constraint):
        left, relation, right = sides(condition)
        return _RELATIONS[relation](expr_to_sympy(left), expr_to_sympy(right))
    assert isinstance(condition, Junction)
    join = sympy.And if isinstance(condition, AllOf) else sympy.Or
    return join(*map(condition_to_sympy, condition.parts))


def expr_from_sympy(value: object) -> tuple[list[str], Expr]:
    """Return the sorted variables and the Expr of a sympy expression, taken over the integers."""
    if isinstance(value, int) and not isinstance(value, bool):
        return [], constant(int(value))
    if not isinstance(value, sympy.Expr):
        raise ArgumentTypeError(f"expected a sympy expression, not {type(value).__name__}")
    names = _names(value)
    numerator, denominator = _SympyReader(None).fraction(value)
    if numerator.content() % denominator or numerator.constant % denominator:
        raise SetError(f"{value} is not always an integer; use floor() or ceiling()")
    return names, numerator.divided(denominator)


def condition_from_sympy(value: object) -> tuple[list[str], Condition]:
    """Return the sorted variables and the Condition of a sympy one, taken over the integers."""
    if isinstance(value, bool):
        return [], TRUE if value else FALSE
    if not isinstance(value, sympy.Basic):
        raise ArgumentTypeError(f"expected a sympy condition, not {type(value).__name__}")
    return _names(value), _SympyReader(Extrema()).condition(value)


def _names(value: Any) -> list[str]:
    return list(as_names(sorted([str(symbol) for symbol in value.free_symbols])))


def _over_one_denominator(fractions: list[tuple[Expr, int]]) -> tuple[list[Expr], int]:
    common = lcm(*[denominator for _, denominator in fractions])
    return [numerator.scaled(common // below) for numerator, below in fractions], common


class _SympyReader:
    """A converter from sympy's trees. Without `extrema`, it refuses Min, Max and Abs."""

    def __init__(self, extrema: Extrema | None) -> None:
        self._extrema = extrema

    def condition(self, value: Any) -> Condition:
        """Convert a comparison, or a logical combination of comparisons."""
        if value is sympy.true or value is sympy.false:
            return TRUE if value else FALSE
        if isinstance(value, sympy.Rel):
            return self._comparison(value)
        if isinstance(value, (sympy.And, sympy.Or)):
            parts = [self.condition(part) for part in value.args]
            return all_of(parts) if isinstance(value, sympy.And) else any_of(parts)
        if isinstance(value, sympy.Not):
            return self.condition(value.args[0]).negated()
        if isinstance(value, sympy.Xor):
            return _odd([self.condition(part) for part in value.args])
        if isinstance(value, (sympy.Implies, sympy.Equivalent, sympy.ITE)):
            return self.condition(value.to_nnf(simplify=False))
        raise SetError(f"{value} is not a comparison, or a logical combination of comparisons")

    def _comparison(self, value: Any) -> Condition:
        (left, right), _ = _over_one_denominator([self.fraction(side) for side in value.args])
        relation = value.rel_op
        gap = right.minus(left) if relation in ("<", "<=") else left.minus(right)
        constraint = Constraint(gap.shifted(-int(relation in ("<", ">"))), relation in ("==", "!="))
        assert self._extrema is not None
        condition = self._extrema.expand(constraint)
        return condition.negated() if relation == "!=" else condition

    def fraction(self, value: Any) -> tuple[Expr, int]:
        """Convert an expression to a numerator and a positive denominator."""
        if isinstance(value, sympy.Symbol):
            return variable(str(value)), 1
        if isinstance(value, sympy.Rational):
            return constant(int(value.p)), int(value.q)
        if isinstance(value, sympy.Float):
            raise SetError(f"{value} is a float; use an integer or a sympy.Rational")
        if isinstance(value, sympy.Mul):
            return self._product(value)
        if isinstance(value, (sympy.floor, sympy.ceiling)):
            kind = FLOORDIV if isinstance(value, sympy.floor) else CEILDIV
            return floor_divide(kind, *self.fraction(value.args[0])), 1
        if not isinstance(value, (sympy.Add, sympy.Mod, sympy.Min, sympy.Max, sympy.Abs)):
            raise SetError(f"{value} is not linear with rational coefficients")
        operands, denominator = _over_one_denominator([self.fraction(a) for a in value.args])
        return self._applied(value, operands), denominator

    def _product(self, value: Any) -> tuple[Expr, int]:
        total, denominator = constant(1), 1
        for factor, below in map(self.fraction, value.args):
            if total.atoms and factor.atoms:
                raise SetError(f"{value} is not linear: it multiplies variables")
            total = factor.scaled(total.constant) if factor.atoms else total.scaled(factor.constant)
            denominator *= below
        return total, denominator

    def _applied(self, value: Any, operands: list[Expr]) -> Expr:
        """Apply a function to numerators: each commutes with scaling by a positive number."""
        if isinstance(value, sympy.Add):
            total = Sum()
            for operand in operands:
                total.add(operand, 1)
            return total.finish()
        if isinstance(value, sympy.Mod):
            if operands[1].atoms or not operands[1].constant:
                raise SetError(f"{value} is not linear: the divisor must be a constant, and not 0")
            return floor_divide(MOD, operands[0], operands[1].constant)
        if self._extrema is None:
            raise SetError(f"{value} is not affine: Min, Max and Abs work only in comparisons")
        if isinstance(value, sympy.Abs):
            operands = [operands[0], operands[0].scaled(-1)]
        return self._extrema.stand_in(isinstance(value, sympy.Min), operands)


def _odd(parts: list[Condition]) -> Condition:
    """Return the exclusive or of `parts`. Halving keeps its size quadratic."""
    if len(parts) == 1:
        return parts[0]
    left, right = _odd(parts[: len(parts) // 2]), _odd(parts[len(parts) // 2 :])
    return any_of([all_of([left, right.negated()]), all_of([left.negated(), right])])
