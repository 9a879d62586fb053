"""Writes Python code for affine expressions and for the formulas of elementwise ops."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

from polyir.affine.expr import CEILDIV, MOD, PRODUCT, Expr, is_semi_affine
from polyir.dialects.arith.ops import fastmath_flags
from polyir.execute.errors import ExecutionError
from polyir.execute.interpreter import scalars
from polyir.execute.interpreter.scalars import undefined
from polyir.ir.attributes import flags_of
from polyir.ir.core import Op
from polyir.ir.evaluation import Formula
from polyir.ir.floats import StoredNaN, format_of
from polyir.ir.literals import is_number_type
from polyir.ir.traits import MAY_TRAP
from polyir.ir.types import Type

INDEX_LIMIT = 1 << 63
OVERFLOW = "this affine expression overflows 64 bits"
_LONGEST_INLINE = 2000  # Python's compiler recurses on a long expression.


def affine_code(expr: Expr, names: dict[str, str]) -> str:
    """Return code that computes an expression without checking for overflow."""
    parts = [str(expr.constant)] if expr.constant or not expr.atoms else []
    for atom, coefficient in zip(expr.atoms, expr.coefficients, strict=True):
        if atom.operands:
            dividend = affine_code(atom.operands[0], names)
            text = f"({dividend} {'%' if atom.kind == MOD else '//'} {atom.divisor})"
            text = f"-(-{dividend} // {atom.divisor})" if atom.kind == CEILDIV else text
        else:
            text = names[atom.key]
        parts.append(text if coefficient == 1 else f"{coefficient} * {text}")
    return parts[0] if parts[0].isidentifier() and len(parts) == 1 else f"({' + '.join(parts)})"


def magnitude(expr: Expr, sizes: dict[str, int]) -> int:
    """Return a bound on an expression and all its parts, given bounds on its variables.

    The bound is at least INDEX_LIMIT if the expression must not be computed unchecked.
    """
    if len(expr.key()) > _LONGEST_INLINE or expr.depth() > 20:
        return INDEX_LIMIT
    total = abs(expr.constant)
    for atom, coefficient in zip(expr.atoms, expr.coefficients, strict=True):
        if is_semi_affine(atom):
            return INDEX_LIMIT
        inner = magnitude(atom.operands[0], sizes) if atom.operands else sizes[atom.key]
        total += abs(coefficient) * (max(inner, atom.divisor) if atom.operands else inner)
    return total


def checked_value(expr: Expr, point: dict[str, int]) -> int:
    """Return an expression's value. No term and no sum may leave the range of `index`."""
    total = expr.constant
    for atom, coefficient in zip(expr.atoms, expr.coefficients, strict=True):
        if atom.operands:
            left, right = atom.operands
            value = _combined(atom.kind, checked_value(left, point), checked_value(right, point))
        else:
            value = point[atom.key]
        total += _in_range(coefficient * value)
    return _in_range(total)


def _combined(kind: str, left: int, right: int) -> int:
    if kind == PRODUCT:
        return left * right
    if right <= 0:
        undefined(f"'{kind}' needs a positive divisor, but is given {right}")
    return left % right if kind == MOD else -(-left // right) if kind == CEILDIV else left // right


def _in_range(value: int) -> int:
    if not -INDEX_LIMIT <= value < INDEX_LIMIT:
        undefined(OVERFLOW)
    return value


class FormulaWriter:
    """Writes code for formulas. With `tracks_error`, floats carry the tolerance of fastmath."""

    def __init__(self, constant: Callable[[object], str], tracks_error: bool) -> None:
        self._constant = constant
        self._tracks_error = tracks_error

    def code(
        self, formula: Formula, op: Op, operands: list[str], types: list[Type], result: Type
    ) -> str:
        """Return code that applies a formula to scalars, and wraps or rounds the result."""
        if formula.code.startswith("choose"):
            return formula.code.format(*operands)
        for type_ in (*types, result):
            if not is_number_type(type_):
                raise ExecutionError(f"polyir cannot compute with {type_}")
        unsigned = [f"({operands[k]} & {(1 << t.width) - 1:#x})" for k, t in enumerate(types)]
        fields: dict[str, object] = {f"u{k}": text for k, text in enumerate(unsigned)}
        floats, source = format_of(result), format_of(types[0])
        fields |= {"W": result.width, "w": types[0].width}
        fields |= {"F": self._constant(floats), "f": self._constant(source)}
        text = formula.code.format(*operands, **fields)
        if floats is not None:
            if not formula.is_exact and floats.width < 64:
                text = f"{self._constant(floats.round)}({text})"
            if self._tracks_error:
                is_relaxed = bool(fastmath_flags(op))
                text = (
                    f"with_tolerance({text}, {is_relaxed}, {formula.is_sum}, {', '.join(operands)})"
                )
        elif not formula.is_exact:
            half = 1 << result.width >> 1
            text = f"({text})"
            for code, low, high in _promised_ranges(formula, op, half):
                # Poison spreads through a product with 0.
                text += f" + 0 * within({code.format(*operands, **fields)}, {low:#x}, {high:#x})"
            if self._tracks_error and source is not None:
                text = f"machine.decided({text}, {fields['f']}, {', '.join(operands)})"
            text = f"({text} + {half:#x} & {max(2 * half - 1, 0):#x}) - {half:#x}"
        # Python's operators spread poison, and so do the divisions, but other functions do not.
        calls = "(" in formula.code and not op.has(MAY_TRAP)
        is_plain = source is None if floats is None else "(" not in text
        tests = [f"{name} is POISON" for name in operands] if calls or not is_plain else []
        if "nonNeg" in op.attributes:
            tests.append(f"within({operands[0]}, 0, math.inf) is POISON")
        return f"(POISON if {' or '.join(tests)} else {text})" if tests else text


def on_constants(formula: Formula, op: Op, types: list[Type], result: Type) -> Callable[..., Any]:
    """Return a formula as a function. What is undefined, poison or a computed NaN gives None."""
    namespace = dict(vars(scalars))

    def constant(value: object) -> str:
        namespace[f"k{id(value)}"] = value
        return f"k{id(value)}"

    names = [f"x{k}" for k in range(len(types))]
    code = FormulaWriter(constant, False).code(formula, op, names, types, result)
    compiled = cache(lambda: eval(f"lambda {', '.join(names)}: {code}", namespace))

    def function(*operands: Any) -> Any:
        try:
            found = compiled()(*operands)
        except (ExecutionError, ArithmeticError):
            return None
        if isinstance(found, float):
            # Targets also differ on whether `maxnumf` passes over a signalling NaN.
            has_nan = any(each != each for each in (found, *operands))
            return None if has_nan and not isinstance(found, StoredNaN) else found
        return int(found) if isinstance(found, int) else None

    return function


def _promised_ranges(formula: Formula, op: Op, half: int) -> list[tuple[str, int, int]]:
    """Return what the flags of an integer op promise: some code, with its least and greatest value.

    `half` is half the range of the result.
    """
    flags, promised = flags_of(op.attributes.get("overflowFlags")), []
    if "nsw" in flags:
        promised.append((formula.code, -half, half - 1))
    if "nuw" in flags:
        promised.append(
            (formula.code.replace("{0}", "{u0}").replace("{1}", "{u1}"), 0, 2 * half - 1)
        )
    if "isExact" in op.attributes:
        if not formula.lost:
            raise ExecutionError(f"polyir does not know what 'exact' means on '{op.name}'")
        promised.append((formula.lost, 0, 0))
    return promised
