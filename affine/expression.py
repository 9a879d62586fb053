"""The public expression type, and the functions that start and compare expressions."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, SupportsIndex

from polyir.affine.algebra.matching import align
from polyir.affine.arguments import Immutable, Names, as_integer, as_names, as_text
from polyir.affine.conditions import Constraint
from polyir.affine.expr import (
    CEILDIV,
    FLOORDIV,
    MOD,
    PRODUCT,
    Expr,
    combine,
    constant,
    floor_divide,
    is_semi_affine,
    variable,
)
from polyir.affine.integer_set import IntegerSet, make_set
from polyir.affine.notation.reading import read_expression
from polyir.affine.notation.writing import SetWriter
from polyir.affine.spaces import BARE, Space
from polyir.support.errors import ArgumentTypeError, DivisionError, SetError

_NO_NAMES = Space((), (), BARE)


class Expression(Immutable):
    """An integer expression over dimensions and symbols. Immutable.

    >>> i, j = dims("i j")
    >>> print((4 * i + j) // 4 + i)
    (4*i + j) // 4 + i

    `//` and `%` have Python's meaning. `<`, `<=`, `>`, `>=` and `eq` give an IntegerSet; `==`
    compares spelling. A product of variables, or a division by one, may stand in a map but
    not in a set.
    """

    __slots__ = ("_expr", "_space")
    __array_ufunc__ = None  # This makes NumPy's integers leave the operators to us.
    _expr: Expr
    _space: Space

    def __init__(self, value: SupportsIndex) -> None:
        self._space, self._expr = _NO_NAMES, constant(as_integer(value))

    @staticmethod
    def parse(text: str, *, symbols: Names = ()) -> Expression:
        """Read text with Python's precedence. Its names are dimensions, unless in `symbols`."""
        space, expr = read_expression(as_text(text), "<expression>")
        return make_expression(align(space, Space((), as_names(symbols), BARE))[0], expr)

    @staticmethod
    def from_sympy(value: Any, *, symbols: Names = ()) -> Expression:
        """Convert a sympy expression. Its variables are dimensions, unless in `symbols`."""
        from polyir.affine.sympy_bridge import expr_from_sympy

        names, expr = expr_from_sympy(value)
        space = align(Space(tuple(names), (), BARE), Space((), as_names(symbols), BARE))[0]
        return make_expression(space, expr)

    def to_sympy(self) -> Any:
        """Return a sympy expression over `sympy.Symbol(name, integer=True)`."""
        from polyir.affine.sympy_bridge import expr_to_sympy

        return expr_to_sympy(self._expr)

    def _identity(self) -> tuple[object, ...]:
        return Expression, self._expr.key()

    def __reduce__(self) -> tuple[object, ...]:
        return make_expression, (self._space, self._expr)

    def __str__(self) -> str:
        return SetWriter(self._space, False).expr(self._expr)

    def __repr__(self) -> str:
        return f"Expression.parse({str(self)!r})"

    def __bool__(self) -> bool:
        raise ArgumentTypeError("an expression has no truth value; compare it, as in eq(i % 2, 1)")

    def _sum(self, other: Operand, factor: int) -> Expression:
        other = as_expression(other)
        return make_expression(self._shared(other), self._expr.plus(other._expr, factor))

    def _shared(self, other: Expression) -> Space:
        return align(self._space, other._space)[0]

    def _apply(self, kind: str, other: Operand) -> Expression:
        other = as_expression(other)
        if kind == PRODUCT or other._expr.atoms:
            return make_expression(self._shared(other), combine(kind, self._expr, other._expr))
        if other._expr.constant == 0:
            raise DivisionError("division by zero")
        return make_expression(self._space, floor_divide(kind, self._expr, other._expr.constant))

    def __add__(self, other: Operand) -> Expression:
        return self._sum(other, 1)

    __radd__ = __add__

    def __sub__(self, other: Operand) -> Expression:
        return self._sum(other, -1)

    def __rsub__(self, other: Operand) -> Expression:
        return (-self)._sum(other, 1)

    def __neg__(self) -> Expression:
        return make_expression(self._space, self._expr.scaled(-1))

    def __mul__(self, other: Operand) -> Expression:
        return self._apply(PRODUCT, other)

    __rmul__ = __mul__

    def __floordiv__(self, other: Operand) -> Expression:
        return self._apply(FLOORDIV, other)

    def __rfloordiv__(self, other: Operand) -> Expression:
        return as_expression(other) // self

    def __mod__(self, other: Operand) -> Expression:
        return self._apply(MOD, other)

    def __rmod__(self, other: Operand) -> Expression:
        return as_expression(other) % self

    def __truediv__(self, other: Operand) -> Expression:
        raise ArgumentTypeError("expressions are integers: use '//', or ceildiv()")

    def ceildiv(self, divisor: Operand) -> Expression:
        """Return the quotient by `divisor`, rounded up."""
        return self._apply(CEILDIV, divisor)

    def __ge__(self, other: Operand) -> IntegerSet:
        return _constraint(self - other, False)

    def __gt__(self, other: Operand) -> IntegerSet:
        return _constraint(self - other - 1, False)

    def __le__(self, other: Operand) -> IntegerSet:
        return _constraint(-self + other, False)

    def __lt__(self, other: Operand) -> IntegerSet:
        return _constraint(-self + other - 1, False)

    def canonical(self) -> Expression:
        """Return the canonical form, whose only affine divisions are reduced floor divisions."""
        return make_expression(self._space, self._expr.canonical())

    def substitute(
        self, values: Mapping[Any, Operand] | None = None, /, **named: Operand
    ) -> Expression:
        """Replace variables, all at once."""
        given = {str(k): as_expression(v) for k, v in {**(values or {}), **named}.items()}
        space = self._space.without(list(given))
        for value in given.values():
            space = align(space, value._space)[0]
        return make_expression(space, self._expr.substitute({k: v._expr for k, v in given.items()}))

    def evaluate(
        self, values: Mapping[Any, SupportsIndex] | None = None, /, **named: SupportsIndex
    ) -> int:
        """Return the expression's value, given that of each variable."""
        point = {str(k): as_integer(v) for k, v in {**(values or {}), **named}.items()}
        try:
            return self._expr.value_at(point)
        except KeyError as missing:
            raise SetError(f"{missing} needs a value") from None


Operand = Expression | SupportsIndex


def make_expression(space: Space, expr: Expr) -> Expression:
    """Wrap an Expr as an Expression, without checks. Pickles name this function."""
    made = object.__new__(Expression)
    made._space, made._expr = space, expr
    return made


def as_expression(value: Operand | str) -> Expression:
    """Convert an integer or text to an Expression, and pass an Expression through."""
    if isinstance(value, Expression):
        return value
    return Expression.parse(value) if isinstance(value, str) else Expression(value)


def require_affine(expression: Expression) -> Expr:
    """Return the Expr inside an expression, or raise SetError if it is semi-affine."""
    if any(map(is_semi_affine, expression._expr.all_atoms().values())):
        raise SetError(f"{expression} is not linear, so it cannot stand in a set")
    return expression._expr


def _constraint(expression: Expression, is_equality: bool) -> IntegerSet:
    return make_set(expression._space, Constraint(require_affine(expression), is_equality))


def eq(left: Operand, right: Operand) -> IntegerSet:
    """Return the set on which `left` and `right` are equal."""
    return _constraint(as_expression(left) - right, True)


def dims(names: Names) -> tuple[Expression, ...]:
    """Return a dimension for each name: `i, j = dims("i j")`, or `(i,) = dims("i")`."""
    return tuple([make_expression(Space((n,), (), BARE), variable(n)) for n in as_names(names)])


def symbols(names: Names) -> tuple[Expression, ...]:
    """Return a symbol for each name: `m, n = symbols("m n")`, or `(n,) = symbols("n")`."""
    return tuple([make_expression(Space((), (n,), BARE), variable(n)) for n in as_names(names)])
