"""Interval arithmetic: the least and the greatest value that an expression can take."""

from __future__ import annotations

from collections.abc import Callable

from polyir.affine.expr import CEILDIV, MOD, PRODUCT, Atom, Expr

Interval = tuple[int, int]  # Both ends are included.


def interval_of(expr: Expr, of_variable: Callable[[str], Interval], widest: Interval) -> Interval:
    """Return an interval that holds `expr`. A division by a variable gets `widest`."""
    low = high = expr.constant
    for index, atom in enumerate(expr.atoms):
        factor = expr.coefficients[index]
        least, most = interval_of_atom(atom, of_variable, widest)
        low += factor * (least if factor > 0 else most)
        high += factor * (most if factor > 0 else least)
    return low, high


def interval_of_atom(
    atom: Atom, of_variable: Callable[[str], Interval], widest: Interval
) -> Interval:
    """Return an interval that holds one term of an expression, without its coefficient."""
    if not atom.operands:
        return of_variable(atom.key)
    if atom.kind == PRODUCT:
        left, right = [interval_of(each, of_variable, widest) for each in atom.operands]
        ends = [left[0] * right[0], left[0] * right[1], left[1] * right[0], left[1] * right[1]]
        return min(ends), max(ends)
    if not atom.divisor:
        return widest
    if atom.kind == MOD:
        return 0, atom.divisor - 1
    low, high = interval_of(atom.operands[0], of_variable, widest)
    extra = atom.divisor - 1 if atom.kind == CEILDIV else 0
    return (low + extra) // atom.divisor, (high + extra) // atom.divisor
