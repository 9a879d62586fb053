"""Conditions as text for isl: generated names only, and brackets around everything."""

from __future__ import annotations

from polyir.affine.conditions import AllOf, Condition, Constraint, Junction
from polyir.affine.expr import FLOORDIV, MOD, Atom, Expr


class IslText:
    """A writer of isl's text, which numbers variables and semi-affine atoms as they turn up."""

    def __init__(self) -> None:
        self.names: dict[str, str] = {}

    def set_of(self, condition: Condition) -> str:
        """Return a set in which every variable of the condition is a dimension."""
        body = self.condition(condition)
        return f"{{ [{', '.join(self.names.values())}] : {body} }}"

    def set_over(self, condition: Condition, dims: list[str], symbols: list[str]) -> str:
        """Return a set over `dims` and `symbols`, in which any other variable is existential."""
        for key in symbols + dims:
            self.names.setdefault(key, f"x{len(self.names)}")
        body = self.condition(condition)
        hidden = [name for key, name in self.names.items() if key not in dims + symbols]
        if hidden:
            body = f"exists ({', '.join(hidden)} : {body})"
        parameters = ", ".join([self.names[key] for key in symbols])
        return f"[{parameters}] -> {{ [{', '.join([self.names[key] for key in dims])}] : {body} }}"

    def condition(self, condition: Condition) -> str:
        """Return the text of a condition that has no quantifiers."""
        if isinstance(condition, Constraint):
            return self.expr(condition.expr) + (" = 0" if condition.is_equality else " >= 0")
        assert isinstance(condition, Junction)
        every = isinstance(condition, AllOf)
        parts = [f"({self.condition(part)})" for part in condition.parts]
        return (" and " if every else " or ").join(parts) or ("0 = 0" if every else "1 = 0")

    def expr(self, expr: Expr) -> str:
        """Return the text of an expression."""
        parts = [decimal(expr.constant)]
        for index, atom in enumerate(expr.atoms):
            coefficient = expr.coefficients[index]
            sign = "-" if coefficient < 0 else "+"
            parts.append(f"{sign} {decimal(abs(coefficient))}*{self._atom(atom)}")
        return " ".join(parts)

    def _atom(self, atom: Atom) -> str:
        if not atom.divisor:
            return self.names.setdefault(atom.key, f"x{len(self.names)}")
        dividend, divisor = self.expr(atom.operands[0]), decimal(atom.divisor)
        if atom.kind == MOD:
            return f"(({dividend}) mod {divisor})"
        return f"{'floor' if atom.kind == FLOORDIV else 'ceil'}(({dividend})/{divisor})"


def decimal(number: int) -> str:
    """Return `str(number)`, without Python's limit on the number of digits."""
    if number.bit_length() < 2000:
        return str(number)
    from decimal import Decimal

    return str(Decimal(number))
