"""Translates `w[3]`, `w[4:12]` and `x.view(uint32)`."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from polyir.frontend.bit_fields import field_of, reinterpreted, with_field
from polyir.frontend.builder import TypedBuilder
from polyir.frontend.errors import TranslationError
from polyir.frontend.precision import CheckedArithmetic
from polyir.frontend.promotion import BOOL, WEAK_INT, named_type, type_of
from polyir.frontend.ranges import truth
from polyir.frontend.types import Int, Kind, ScalarType, UInt, index, int64
from polyir.frontend.values import TypedValue, is_number, literals_of


class Slice(NamedTuple):
    """The subscript `low:high`. If `low` is not constant, `length` stands for `high`."""

    low: Any
    high: Any
    length: int | None


class Field:
    """The bit or the bits that a bracket selects from a number of type `whole`."""

    def __init__(
        self, out: TypedBuilder, checked: CheckedArithmetic, whole: ScalarType, bracket: list[Any]
    ) -> None:
        if whole.kind == Kind.FLOAT:
            raise TranslationError(f"take the bits of a float first: x.view(uint{whole.width})")
        if len(bracket) != 1:
            raise TranslationError(f"a number takes one subscript, not {len(bracket)}")
        self._out, self._checked, (chosen,) = out, checked, bracket
        low, high, length = chosen if isinstance(chosen, Slice) else (chosen, None, 1)
        for each in (low, high or 0):
            if type_of(each).kind not in (Kind.INT, Kind.INDEX):
                raise TranslationError(f"a bit's position is an integer, not {type_of(each)}")
        checked.observe(low, is_position=True)
        if is_number(low):
            low = int(low) + whole.width * (int(low) < 0)
        if length is None:
            length = (whole.width if high is None else int(high) + whole.width * (high < 0)) - low
        if is_number(low) and not 0 <= low < low + max(length, 1) <= whole.width:
            raise TranslationError(f"{whole} has only the bits 0 to {whole.width - 1}")
        if not 0 < length <= whole.width:
            raise TranslationError(
                f"this range has {length} bits: it runs upward, and leaves out its end, "
                f"within the {whole.width} bits of {whole}"
            )
        self._low, self._length = low, int(length)
        self.type = UInt(self._length) if isinstance(chosen, Slice) else BOOL
        self._require_within(whole.width - self._length)

    def _require_within(self, last: int) -> None:
        out = self._out
        least, most = out.ranges.span(self._low)
        if least < 0 or most > last:
            wide = Int(max(type_of(self._low).width + 1, 16))
            position = out.convert(self._low, int64 if type_of(self._low) == index else wide)
            out.assert_that(out.test("ule", position, last), "these bits are outside the number")

    def read(self, whole: TypedValue) -> Any:
        """Return these bits of a number. One bit is a boolean of Python's, so bits add up."""
        found = field_of(self._out, whole, self._low, self._length).viewed_as(self.type)
        return self._out.ranges.noted(found, truth(WEAK_INT)) if self.type == BOOL else found

    def written(self, whole: TypedValue, operand: Any) -> TypedValue:
        """Return the number with these bits replaced."""
        field = self._checked.convert(operand, self.type)
        return with_field(self._out, whole, self._low, self._length, field).viewed_as(whole.type)


def sized(out: TypedBuilder, operand: Any) -> TypedValue:
    """Return an operand whose bits are to be used, which must have a type of its own."""
    type_ = type_of(operand)
    if literals_of(operand):
        raise TranslationError("a Python number has no width: convert it first, as in uint32(x)")
    return out.convert(operand, int64 if type_ in (index, WEAK_INT) else type_)


def viewed(out: TypedBuilder, operand: Any, target: Any) -> TypedValue:
    """Return the bits of an operand as a number of another type."""
    if (type_ := named_type(target)) is None:
        raise TranslationError(f"'view' takes a type of number, not {target!r:.60}")
    type_ = int64 if type_ == index else type_
    # The copy has none of what was known of the operand.
    return reinterpreted(out, sized(out, operand), type_).viewed_as(type_)


def constant_gap(node: ast.Slice, evaluate: Callable[[ast.expr], Any]) -> int:
    """Return `high - low` for a slice such as `8 * k : 8 * (k + 1)`, if `k` cancels."""
    terms = Counter[object]()

    def add(part: ast.expr, factor: int) -> None:
        if is_number(number := evaluate(part)) and type_of(number).kind == Kind.INT:
            terms[1] += factor * int(number)
            return
        if isinstance(part, ast.BinOp) and isinstance(part.op, ast.Add | ast.Sub):
            add(part.left, factor)
            add(part.right, factor if isinstance(part.op, ast.Add) else -factor)
            return
        if isinstance(part, ast.BinOp) and isinstance(part.op, ast.Mult):
            for one, other in ((part.left, part.right), (part.right, part.left)):
                if is_number(number := evaluate(one)) and type_of(number).kind == Kind.INT:
                    add(other, factor * int(number))
                    return
        # Two calls may give two numbers, unless they only convert.
        calls = [each.func for each in ast.walk(part) if isinstance(each, ast.Call)]
        is_pure = all(isinstance(f, ast.Name) and named_type(evaluate(f)) for f in calls)
        terms[ast.dump(part) if is_pure else part] += factor

    for part, sign in ((node.upper, 1), (node.lower, -1)):
        if part is not None:
            add(part, sign)
    length = terms.pop(1, 0)
    if any(terms.values()) or node.upper is None:
        raise TranslationError("a range of bits has a constant length, as in w[k : k + 8]")
    return length
