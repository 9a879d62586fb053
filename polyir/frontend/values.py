"""What a kernel's expressions stand for while it is translated, and how their types combine.

An operand is a Python number, a Value, an Affine, an Extremum or a Lookup. All but a Value
become ops only when they are used, and then in the type that the use needs.
"""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from polyir.frontend.types import ArrayType, Int, ScalarType, float64, index, int64

BOOL = ScalarType("bool", 1, False)
WEAK_FLOAT = ScalarType("float", 64, weak=True)
WEAK_INT = ScalarType("int", 64, weak=True)
_AFFINE_OPERAND = re.compile(r"symbol\((%\w+)\)|(%\w+)")


class UnsupportedError(Exception):
    """Says what is wrong. The innermost statement or expression adds the place."""


@dataclass(frozen=True)
class Value:
    name: str
    type: ScalarType


@dataclass(frozen=True)
class Array:
    name: str
    type: ArrayType


@dataclass(frozen=True)
class Affine:
    """A sum of multiples of atoms, which are spelled as in the subscript of an affine.load."""

    terms: tuple[tuple[str, int], ...] = ()
    constant: int = 0

    @staticmethod
    def atom(text: str) -> Affine:
        return Affine(((text, 1),))

    def plus(self, other: Affine, factor: int = 1) -> Affine:
        terms = dict(self.terms)
        for atom, coefficient in other.terms:
            terms[atom] = terms.get(atom, 0) + factor * coefficient
        kept = tuple(term for term in terms.items() if term[1])
        return Affine(kept, self.constant + factor * other.constant)

    def times(self, factor: int) -> Affine:
        return Affine().plus(self, factor)

    def __str__(self) -> str:
        if not all(abs(n) < 1 << 63 for n in (self.constant, *dict(self.terms).values())):
            raise UnsupportedError("a constant does not fit in an index")
        parts = [(n, atom if abs(n) == 1 else f"{atom} * {abs(n)}") for atom, n in self.terms]
        if self.constant or not parts:
            parts.append((self.constant, str(abs(self.constant))))
        text = "".join(f" {'-' if n < 0 else '+'} {part}" for n, part in parts)
        return text[3:] if text[1] == "+" else "-" + text[3:]


@dataclass(frozen=True)
class Extremum:
    """The `min` or the `max` of affine expressions."""

    kind: str
    parts: tuple[Affine, ...]

    def scaled(self, factor: int, offset: Affine) -> Extremum:
        kind = self.kind if factor >= 0 else "max" if self.kind == "min" else "min"
        return Extremum(kind, tuple(offset.plus(part, factor) for part in self.parts))


@dataclass(frozen=True, eq=False)
class Lookup:
    """An element of a constant table of Python numbers."""

    name: str
    table: Any
    subscripts: list[Any]


def with_operands(texts: list[str]) -> tuple[str, str, str]:
    """For a map or a set: its variables, its expressions, and the operands to apply it to."""
    dimensions: dict[str, str] = {}
    symbols: dict[str, str] = {}

    def variable(match: re.Match[str]) -> str:
        names, letter = (symbols, "s") if match[1] else (dimensions, "d")
        return names.setdefault(match[1] or match[2], f"{letter}{len(names)}")

    def listed(first: Any, second: Any) -> str:
        return f"({', '.join(first)})" + (f"[{', '.join(second)}]" if symbols else "")

    body = _AFFINE_OPERAND.sub(variable, ", ".join(texts))
    return listed(dimensions.values(), symbols.values()), f"({body})", listed(dimensions, symbols)


def affine_map(parts: tuple[Affine, ...]) -> str:
    return "affine_map<{} -> {}>{}".format(*with_operands([str(part) for part in parts]))


def is_number(thing: Any) -> bool:
    return isinstance(thing, int | float | np.integer | np.floating | np.bool_)


def is_operand(thing: Any) -> bool:
    return is_number(thing) or isinstance(thing, Value | Affine | Extremum | Lookup)


def literals_of(operand: Any) -> list[int | float]:
    """The Python numbers that it may be; none if it is not a literal."""
    if isinstance(operand, Lookup):
        return list(operand.table.flat)
    return [operand] if is_number(operand) and not isinstance(operand, np.generic) else []


def named_type(thing: Any) -> ScalarType | None:
    """The type that one of ours, of Python's or of NumPy's stands for."""
    if isinstance(thing, ScalarType):
        return thing
    if isinstance(thing, type) and thing in (int, float, bool):
        return {int: index, float: float64, bool: BOOL}[thing]
    if isinstance(thing, np.dtype) or (isinstance(thing, type) and issubclass(thing, np.generic)):
        dtype = np.dtype(thing)
        if dtype.kind in "fiu" and dtype.itemsize <= 8:
            kind = "float" if dtype.kind == "f" else "int"
            return ScalarType(kind, 8 * dtype.itemsize, dtype.kind != "u")
        return BOOL if dtype.kind == "b" else None
    return None


def type_of(operand: Any) -> ScalarType:
    if isinstance(operand, Value):
        return operand.type
    if isinstance(operand, Affine | Extremum):
        return index
    if isinstance(operand, np.generic) and (named := named_type(operand.dtype)):
        return named
    literals = literals_of(operand)
    if not literals:
        raise UnsupportedError(f"expected a number, not {describe(operand)}")
    if all(isinstance(each, bool) for each in literals):
        return BOOL
    return WEAK_INT if all(isinstance(each, int) for each in literals) else WEAK_FLOAT


def describe(thing: Any) -> str:
    if isinstance(thing, Array):
        return f"an array, {thing.type}"
    if isinstance(thing, Value | Affine | Extremum | Lookup):
        return "a number that is known only at run time"
    return "None" if thing is None else f"a value of type '{type(thing).__name__}'"


def settled(type_: ScalarType) -> ScalarType:
    """The type of an integer literal that has met no other is `index`."""
    return index if type_ == WEAK_INT else type_


def exact_type(operand: Any) -> ScalarType:
    """A fixed-point type that holds every value of a literal, or of an operand's type."""
    literals = literals_of(operand)
    if not literals:
        type_ = type_of(operand)
        return ScalarType("fixed", type_.width, type_.signed, type_.fraction)
    if not all(isinstance(each, int) or math.isfinite(each) for each in literals):
        raise UnsupportedError("fixed point has no infinity and no NaN")
    ratios = [each.as_integer_ratio() for each in literals]
    scale = max(denominator for _, denominator in ratios)
    scaled = [numerator * scale // denominator for numerator, denominator in ratios]
    signed = min(scaled) < 0
    width = max((~n if n < 0 else n).bit_length() for n in scaled) + signed
    return ScalarType("fixed", max(width, 1), signed, scale.bit_length() - 1)


def covering(first: ScalarType, second: ScalarType, kind: str = "fixed") -> ScalarType:
    """The narrowest type that holds every value of both."""
    signed, fraction = first.signed or second.signed, max(first.fraction, second.fraction)
    whole = max(t.width - t.fraction + (signed and not t.signed) for t in (first, second))
    return ScalarType(kind, whole + fraction, signed, fraction)


def common_type(left: Any, right: Any) -> ScalarType:
    """NumPy's promotion, extended to any width and to fixed point."""
    first, second = type_of(left), type_of(right)
    if "fixed" in (first.kind, second.kind):
        for operand, type_ in ((left, first), (right, second)):
            if type_.kind == "float" and not literals_of(operand) and not _is_guess(operand):
                return type_
        first, second = (exact_type(0 if _is_guess(each) else each) for each in (left, right))
        return covering(first, second)
    if "float" in (first.kind, second.kind):
        widths = [_float_width(first), _float_width(second)]
        if any(t.kind == "float" and not t.weak for t in (first, second)):
            return ScalarType("float", max(widths))
        return (
            float64 if any(t.kind == "int" and not t.weak for t in (first, second)) else WEAK_FLOAT
        )
    if first == second:
        return first
    if BOOL in (first, second):
        return second if first == BOOL else first
    if first.weak or second.weak:
        literal, other = (left, second) if first.weak else (right, first)
        if all(other._holds(int(each)) for each in literals_of(literal)):
            return other
        return _rounded_up(covering(exact_type(literal), other, "int"))
    if index in (first, second):
        other = second if first == index else first
        return other if other.width >= 64 else int64
    both = covering(first, second, "int")
    is_native = {first.width, second.width} <= {8, 16, 32, 64}
    return _rounded_up(both) if is_native else both


def guess_for(operand: Any) -> Value:
    """Stands for a variable in the trial run of a loop, which finds the variable's type."""
    is_open = bool(literals_of(operand)) or _is_guess(operand)
    return Value("%guess" if is_open else "%trial", type_of(operand))


def _is_guess(operand: Any) -> bool:
    return isinstance(operand, Value) and operand.name == "%guess" and operand.type.weak


def _float_width(type_: ScalarType) -> int:
    if type_.weak or type_ == index:
        return 16
    if type_.kind == "float":
        return type_.width
    return 16 if type_.width <= 8 else 32 if type_.width <= 16 else 64


def _rounded_up(type_: ScalarType) -> ScalarType:
    width = next((width for width in (8, 16, 32, 64) if width >= type_.width), type_.width)
    return Int(width) if type_.signed else ScalarType("int", width, False)
