"""What a kernel's expressions stand for while it is translated.

An operand is a Python number, a TypedValue, an affine Expr, an Extremum or a Lookup. All but a
TypedValue become ops only when they are used, and then in the type that the use needs.
"""

from __future__ import annotations

import operator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from polyir.affine.expr import Expr
from polyir.frontend.types import ArrayType, ScalarType
from polyir.ir.core import Value
from polyir.ir.types import MEMREF

# This is what each of Python's operators does to constants.
FOLDERS: dict[str, Any] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
}


@dataclass(frozen=True)
class TypedValue:
    """An SSA value, with the sign and the fraction that its MLIR type lacks."""

    value: Value
    type: ScalarType
    # In the trial run of a loop, it stands for a literal, which has no range of its own yet.
    is_guess: bool = False

    def viewed_as(self, type_: ScalarType) -> TypedValue:
        """Return the same bits under another type."""
        return replace(self, type=type_)


@dataclass(frozen=True)
class TypedMemref:
    """An array or streams, with the sign and the fraction that its MLIR type lacks.

    A row has the `value` of the whole array, and the `leading` subscripts that pick it.
    """

    value: Value
    type: ArrayType
    leading: tuple[Any, ...] = ()


@dataclass(frozen=True)
class Extremum:
    """The `min` or the `max` of affine expressions."""

    kind: str
    parts: tuple[Expr, ...]
    # It was written as a multiple of this extremum plus an offset, which matters if that wraps.
    origin: tuple[Extremum, int, Expr] | None = field(default=None, compare=False)

    def scaled(self, factor: int, offset: Expr) -> Extremum:
        """Return `factor * self + offset`."""
        kind = self.kind if factor >= 0 else "max" if self.kind == "min" else "min"
        parts = tuple(offset.plus(part, factor) for part in self.parts)
        return Extremum(kind, parts, (self, factor, offset))


@dataclass(frozen=True, eq=False)
class Lookup:
    """An element of a constant table: of NumPy's type `element`, or else of Python's numbers."""

    name: str
    table: Any
    subscripts: list[Any]
    element: ScalarType | None = None


AffineForm = Expr | Extremum
Symbolic = TypedValue | AffineForm | Lookup  # These operands are known only at run time.


def parts_of(form: AffineForm) -> tuple[Expr, ...]:
    """Return the expressions of an extremum, or else the one expression."""
    return form.parts if isinstance(form, Extremum) else (form,)


def is_number(thing: Any) -> bool:
    """Return whether `thing` is a number of Python's or of NumPy's."""
    return isinstance(thing, int | float | np.integer | np.floating | np.bool_)


def is_operand(thing: Any) -> bool:
    """Return whether `thing` is a number, be it constant or known only at run time."""
    return is_number(thing) or isinstance(thing, Symbolic)


def literals_of(operand: Any) -> list[int | float]:
    """Return the Python numbers that an operand may be, or none if it is not a literal."""
    if isinstance(operand, Lookup):
        return [] if operand.element else list(operand.table.flat)
    return [operand] if is_number(operand) and not isinstance(operand, np.generic) else []


def describe(thing: Any) -> str:
    """Return words for `thing` in an error message."""
    if isinstance(thing, TypedMemref):
        is_one = thing.value.type.kind != MEMREF and not thing.type.shape
        return f"{'a stream' if is_one else 'an array'}, {thing.type}"
    if isinstance(thing, Symbolic):
        return "a number that is known only at run time"
    return "None" if thing is None else f"a value of type '{type(thing).__name__}'"
