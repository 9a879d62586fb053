"""Conditions as text for isl: generated names only, and brackets around everything."""

from __future__ import annotations

from polyir.affine.conditions import AllOf, Condition, Constraint, Junction
from polyir.affine.expr import FLOORDIV, MOD, Atom, Expr
from polyir.affine.solve.rows import Columns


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
        declared, body = len(self.names), self.condition(condition)
        if len(self.names) > declared:
            body = f"exists ({', '.join(list(self.names.values())[declared:])} : {body})"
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


def as_matrices(pieces: list[list[Constraint]], dims: list[str], symbols: list[str]) -> str:
    """Return a union of linear pieces in PolyLib's format, which isl reads 20 times as fast.

    Any other variable is existential.
    """
    lines, end = [str(len(pieces))], 1 + len(dims)
    for piece in pieces:
        columns = Columns(piece, dims + symbols)
        hidden = columns.width - end - len(symbols)
        lines.append(f"{len(piece)} {columns.width + 1} {len(dims)} 0 {hidden} {len(symbols)}")
        for flag, rows in enumerate(columns.rows()):
            for row in rows:
                rest = row[end + len(symbols) :] + row[end : end + len(symbols)]
                lines.append(" ".join([decimal(n) for n in [flag, *row[1:end], *rest, row[0]]]))
    return "\n".join(lines) + "\n"


def decimal(number: int) -> str:
    """Return `str(number)`, without Python's limit on the number of digits."""
    if number.bit_length() < 2000:
        return str(number)
    from decimal import Decimal

    return str(Decimal(number))
