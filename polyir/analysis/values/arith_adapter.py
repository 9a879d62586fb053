"""What arith's integer ops and their like compute: an expression for a number, a condition for i1.

An expression is the signed value, unless that is poison. An op with `nsw` or `nuw` is taken not
to wrap, but nothing is concluded about its operands: its result may never be used. Whoever must
not take that on trust asks for its `overflow`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from polyir.affine.conditions import FALSE, Condition, all_of, any_of, at_least, equal, less_than
from polyir.affine.expr import CEILDIV, FLOORDIV, MOD, ZERO, Expr, constant, floor_divide
from polyir.analysis.values.division_adapter import lowered_division
from polyir.analysis.values.variables import MAX_WIDTH, Variables, between, signed_range, width_of
from polyir.dialects.arith.ops import fastmath_flags, predicate_of
from polyir.ir.attributes import flags_of
from polyir.ir.core import Op, Value
from polyir.ir.traits import CONSTANT, ELEMENTWISE

_SUMS: Final = ("addi", "subi", "muli", "shli")
_SIGNED_DIVISIONS: Final = ("divsi", "remsi", "floordivsi", "ceildivsi", "shrsi")
_UNSIGNED_DIVISIONS: Final = ("divui", "remui", "ceildivui", "shrui")
_EXTREMA: Final = ("minsi", "maxsi", "minui", "maxui")
_BITWISE: Final = ("andi", "ori", "xori")
_CASTS: Final = ("extsi", "extui", "trunci", "index_cast", "index_castui")
_FOLLOWED: Final = {
    "arith." + name: name
    for family in (_SUMS, _SIGNED_DIVISIONS, _UNSIGNED_DIVISIONS, _EXTREMA, _BITWISE, _CASTS)
    for name in (*family, "cmpi", "select")
}
_SHIFTS: Final = ("arith.shli", "arith.shrsi", "arith.shrui")
_PARTIAL: Final = (*_SHIFTS, "arith.fptosi", "arith.fptoui", "math.ipowi")
_SMALL_WIDTH: Final = 8  # A cast to so few bits is a remainder that the solver finds easy.


def is_followed(op: Op) -> bool:
    """Return whether ArithSemantics may know what an op gives."""
    if op.definition.computes not in _FOLLOWED or not width_of(op.results[0].type):
        return False
    return not any(v.type.width > MAX_WIDTH for v in op.operands)


def inputs_of(value: Value) -> tuple[Value, ...]:
    """Return the values that `value` follows from; none, if its op is not modelled."""
    op = value.op
    if op is None or not is_followed(op) or op.extra_attributes():
        return ()  # Allo keeps signedness in attributes.
    division = lowered_division(value) if len(op.operands) == 3 else None
    return op.operands if division is None else (division[1],)


def may_give_poison(op: Op) -> bool:
    """Return whether an op without effects may give poison, or nothing defined, from numbers."""
    if op.integer() is not None or op.has(CONSTANT):
        return False
    flags = flags_of(op.attributes.get("overflowFlags")) | fastmath_flags(op)
    if flags or "isExact" in op.attributes or "nonNeg" in op.attributes or not op.has(ELEMENTWISE):
        return True
    if op.definition.name in _SHIFTS:
        amount = op.operands[1].op
        meaning = None if amount is None or not amount.has(CONSTANT) else amount.integer()
        width = op.results[0].type.width
        return meaning is None or not _power(meaning[1].attribute.results[0], width)
    return is_partial(op.definition.name)


def is_partial(name: str) -> bool:
    """Return whether the op of this name may make poison of numbers, even without flags."""
    return name in _PARTIAL or not name.startswith(("arith.", "math."))


class ArithSemantics:
    """Translates arith ops, given the signed value and the truth of their operands."""

    def __init__(
        self,
        variables: Variables,
        signed: Callable[[Value], Expr],
        truth: Callable[[Value], Condition],
    ) -> None:
        self._variables = variables
        self._signed = signed
        self._truth = truth
        self._unsigned: dict[Value, Expr] = {}  # The ops that made these tell.

    def forget(self) -> None:
        """Drop what is cached about values."""
        self._unsigned.clear()

    def unsigned(self, value: Value, width: int) -> Expr:
        """Return the unsigned value of an integer of this width."""
        found = self._unsigned.get(value)
        if found is not None:
            return found
        expr = self._signed(value)
        if width == 1:
            return expr.scaled(-1)
        name, interval = f"unsigned({value.name})", (0, (1 << width) - 1)
        lifted = expr.shifted(1 << width)
        return self._variables.chosen(name, at_least(expr, ZERO), expr, lifted, interval)

    def condition(self, op: Op) -> Condition | None:
        """Return when the op's i1 result is true, or None if it is better taken as a number."""
        name = _FOLLOWED[op.definition.computes]
        if name == "cmpi":
            return self._comparison(op)
        if name not in _BITWISE and name != "select":
            return None
        parts = [self._truth(value) for value in op.operands]
        if name == "andi":
            return all_of(parts)
        if name == "ori":
            return any_of(parts)
        then = parts[1].negated() if name == "xori" else parts[1]
        return any_of([all_of([parts[0], then]), all_of([parts[0].negated(), parts[-1]])])

    def _comparison(self, op: Op) -> Condition | None:
        predicate = predicate_of(op)
        if predicate[0] == "u":
            width = max([width_of(value.type) for value in op.operands])
            if not width:
                return None
            left, right = [self.unsigned(value, width) for value in op.operands]
        else:
            left, right = [self._signed(value) for value in op.operands]
        if predicate in ("eq", "ne"):
            return equal(left, right) if predicate == "eq" else equal(left, right).negated()
        if predicate[1] == "g":
            left, right = right, left
        return less_than(left, right) if predicate[2] == "t" else at_least(right, left)

    def number(self, op: Op) -> Expr | None:
        """Return the op's result, or None if that is not affine."""
        name, width = _FOLLOWED[op.definition.computes], op.results[0].type.width
        if name in _SUMS:
            return self._sum(op, name, width)
        if name in _SIGNED_DIVISIONS:
            return self._signed_division(op, name, width)
        if name in _UNSIGNED_DIVISIONS:
            return self._unsigned_division(op, name, width)
        if name in _EXTREMA:
            return self._extremum(op, name, width)
        if name in _BITWISE:
            return self._masked(op, name)
        if name in _CASTS:
            return self._cast(op, name, width)
        return self._selected(op, width) if name == "select" else None

    def overflow(self, op: Op) -> Condition:
        """Return when a modelled op breaks the promise of one of its flags, and gives poison."""
        name, width = _FOLLOWED[op.definition.computes], op.results[0].type.width
        flags, ways = flags_of(op.attributes.get("overflowFlags")), list[Condition]()
        if "nonNeg" in op.attributes:
            return less_than(self._signed(op.operands[0]), ZERO)
        if "isExact" in op.attributes and len(op.operands) == 2:
            return self._inexact(op, name, width)
        if name not in _SUMS and name != "trunci":
            return FALSE
        for flag, interval in (("nsw", signed_range(width)), ("nuw", (0, (1 << width) - 1))):
            if flag in flags:
                parts = [
                    self._signed(each) if flag == "nsw" else self.unsigned(each, each.type.width)
                    for each in op.operands
                ]
                exact = parts[0] if len(parts) == 1 else _combined(name, parts[0], parts[1], width)
                if exact is not None and not self._variables.plainly_holds(
                    between(exact, interval)
                ):
                    ways.append(between(exact, interval).negated())
        return any_of(ways)

    def _from_unsigned(self, op: Op, expr: Expr, width: int) -> Expr:
        self._unsigned[op.results[0]] = expr
        return self._variables.wrapped(op.results[0].name, expr, width)

    def _sum(self, op: Op, name: str, width: int) -> Expr | None:
        flags, (left, right) = flags_of(op.attributes.get("overflowFlags")), op.operands
        exact = _combined(name, self._signed(left), self._signed(right), width)
        if exact is None:
            return None
        if "nuw" in flags:
            plain = _combined(name, self.unsigned(left, width), self.unsigned(right, width), width)
            if plain is not None:
                self._unsigned[op.results[0]] = plain
        if "nsw" in flags:
            return exact
        return self._variables.wrapped(op.results[0].name, exact, width)

    def _inexact(self, op: Op, name: str, width: int) -> Condition:
        left, right = op.operands[0], self._signed(op.operands[1])
        size = right.constant % (1 << width) if name == "divui" else abs(right.constant)
        divisor = _power(right, width) if name.startswith("shr") else size
        if right.atoms or not divisor:
            return FALSE  # The op is not modelled, so nothing is taken on trust.
        dividend = self.unsigned(left, width) if name == "divui" else self._signed(left)
        return less_than(ZERO, floor_divide(MOD, dividend, divisor))

    def _signed_division(self, op: Op, name: str, width: int) -> Expr | None:
        left, right = self._signed(op.operands[0]), self._signed(op.operands[1])
        divisor = _power(right, width) if name == "shrsi" else 0 if right.atoms else right.constant
        if not divisor:
            return None
        if name not in ("divsi", "remsi"):
            return floor_divide(CEILDIV if name == "ceildivsi" else FLOORDIV, left, divisor)
        kind, size = FLOORDIV if name == "divsi" else MOD, abs(divisor)
        above = floor_divide(kind, left, size)
        below = floor_divide(kind, left.scaled(-1), size).scaled(-1)
        found = self._variables.chosen(op.results[0].name, at_least(left, ZERO), above, below)
        return found.scaled(-1) if name == "divsi" and divisor < 0 else found

    def _unsigned_division(self, op: Op, name: str, width: int) -> Expr | None:
        right = self._signed(op.operands[1])
        divisor = _power(right, width) if name == "shrui" else right.constant % (1 << width)
        if right.atoms or not divisor:
            return None
        kind = MOD if name == "remui" else CEILDIV if name == "ceildivui" else FLOORDIV
        if kind == MOD and divisor & (divisor - 1) == 0:  # The sign changes no low bit.
            left = self._signed(op.operands[0])
        else:
            left = self.unsigned(op.operands[0], width)
        return self._from_unsigned(op, floor_divide(kind, left, divisor), width)

    def _extremum(self, op: Op, name: str, width: int) -> Expr:
        is_signed, variables = name.endswith("si"), self._variables
        left, right = [
            self._signed(value) if is_signed else self.unsigned(value, width)
            for value in op.operands
        ]
        (low, high), (other_low, other_high) = variables.interval(left), variables.interval(right)
        if name.startswith("min"):
            test, interval = at_least(right, left), (min(low, other_low), min(high, other_high))
        else:
            test, interval = at_least(left, right), (max(low, other_low), max(high, other_high))
        found = variables.chosen(op.results[0].name, test, left, right, interval)
        return found if is_signed else self._from_unsigned(op, found, width)

    def _masked(self, op: Op, name: str) -> Expr | None:
        """Model a bitwise op with a constant whose set bits, or whose clear bits, are adjacent."""
        expr, other = self._signed(op.operands[0]), self._signed(op.operands[1])
        if other.atoms:
            expr, other = other, expr
        if other.atoms:
            return None
        mask = other.constant
        common = _bit_field(expr, ~mask if mask < 0 else mask)
        if common is None:
            return None
        if mask < 0:
            common = expr.minus(common)
        if name == "andi":
            return common
        return expr.shifted(mask).plus(common, -1 if name == "ori" else -2)

    def _cast(self, op: Op, name: str, width: int) -> Expr | None:
        source = op.operands[0]
        before = width_of(source.type)
        if name == "extsi" or (name == "index_cast" and 0 < before <= width):
            return self._signed(source)
        if name == "extui" or (name == "index_castui" and before < width):
            return self.unsigned(source, before) if before else None
        expr, half = self._signed(source), 1 << width - 1
        if "nsw" in flags_of(op.attributes.get("overflowFlags")):
            return expr
        low, high = self._variables.interval(expr)
        if width <= _SMALL_WIDTH and (low < -half or high >= half):
            return floor_divide(MOD, expr.shifted(half), 2 * half).shifted(-half)
        return self._variables.wrapped(op.results[0].name, expr, width)

    def _selected(self, op: Op, width: int) -> Expr:
        name, division = op.results[0].name, lowered_division(op.results[0])
        if division is None:
            test, first, second = op.operands
            return self._variables.chosen(
                name, self._truth(test), self._signed(first), self._signed(second)
            )
        kind, dividend, divisor = division[0], self._signed(division[1]), division[2]
        found, least = floor_divide(kind, dividend, divisor), signed_range(width)[0]
        if kind != CEILDIV or divisor == 1:
            return found
        # That form negates its dividend, and the least integer is its own negation.
        usual = less_than(constant(least), dividend)
        return self._variables.chosen(name, usual, found, constant(-least // divisor))


def _power(shift: Expr, width: int) -> int:
    """Return what a shift multiplies or divides by; 0 if that is unknown or gives poison."""
    return 1 << shift.constant if not shift.atoms and 0 <= shift.constant < width else 0


def _combined(name: str, left: Expr, right: Expr, width: int) -> Expr | None:
    if name == "shli":
        return left.scaled(_power(right, width)) if _power(right, width) else None
    if name != "muli":
        return left.plus(right, 1 if name == "addi" else -1)
    if not right.atoms:
        return left.scaled(right.constant)
    return None if left.atoms else right.scaled(left.constant)


def _bit_field(expr: Expr, mask: int) -> Expr | None:
    """Return `expr & mask`, if the mask is one run of bits."""
    if not expr.atoms or not mask:
        return constant(expr.constant & mask)
    lowest = mask & -mask
    if (mask + lowest) & mask:
        return None
    return floor_divide(MOD, expr, mask + lowest).minus(floor_divide(MOD, expr, lowest))
