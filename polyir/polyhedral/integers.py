"""Which integer terms are affine, over variables that the models of several programs share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from polyir.affine.conditions import (
    FALSE,
    TRUE,
    Condition,
    Constraint,
    Junction,
    all_of,
    any_of,
    at_least,
    less_than,
)
from polyir.affine.expr import ZERO, Atom, Expr, Sum, combine, constant
from polyir.affine.intervals import Interval
from polyir.analysis.values.arith_adapter import ArithSemantics, is_followed
from polyir.analysis.values.variables import ExactVariables, between, signed_range, width_of
from polyir.ir.core import Op, Value
from polyir.ir.types import INDEX, Type
from polyir.polyhedral.terms import Choice, Computed, Input, Known, Literal, Loaded, Term
from polyir.support.errors import LimitError

_MOST_DERIVED: Final = 12  # Each symbol slows isl, so only so many stand for computed values.
LONGEST: Final = 2000  # A number whose key is longer counts as data.


class Integers:
    """The symbols, the loops' dimensions, and the variables that are defined by cases."""

    def __init__(self) -> None:
        self._ranges: dict[Value, Interval] = {}
        self.variables = ExactVariables(self._ranges.__getitem__)
        self.symbols: dict[str, Expr] = {}  # The keys say what they stand for.
        self.names: dict[str, str] = {}  # Each symbol's variable has a name for people.
        self._derived = 0
        self._bound: dict[Value, Term] = {}
        self._arithmetic = ArithSemantics(
            self.variables,
            lambda v: self.number(self._bound[v]),
            lambda v: self.truth(self._bound[v]),
        )

    def new_variable(self, name: str, interval: Interval) -> Expr:
        """Return a variable that lies in an interval wherever it exists."""
        stand_in = Value(name, INDEX)
        self._ranges[stand_in] = interval
        return self.variables.of(stand_in)

    def symbol(self, meaning: str, name: str, interval: Interval) -> Expr:
        """Return the symbol for what `meaning` says, which is the same in each program."""
        if meaning not in self.symbols:
            self.symbols[meaning] = self.new_variable(name, interval)
            self.names[self.symbols[meaning].atoms[0].key] = name
        return self.symbols[meaning]

    def context(self) -> list[Condition]:
        """Return the ranges of the symbols. Those of 64 bits matter only if something wraps."""
        found: list[Condition] = []
        for symbol in self.symbols.values():
            low, high = self.variables.interval(symbol)
            is_wide = high.bit_length() >= 63 and not self.variables.definitions
            found.append(between(symbol, (low, high)) if not is_wide else TRUE)
            found.append(at_least(symbol, ZERO) if is_wide and low == 0 else TRUE)
        return found

    def number(self, term: Term) -> Expr:
        """Return the signed value of an affine term."""
        if term.number is not None:
            return term.number
        assert term.truth is not None
        return self.variables.chosen("%flag", term.truth, constant(-1), ZERO)

    def truth(self, term: Term) -> Condition:
        """Return the condition under which an affine i1 is true."""
        if term.truth is not None:
            return term.truth
        assert term.number is not None
        return self.decided(less_than(term.number, ZERO))

    def decided(self, condition: Condition) -> Condition:
        """Return TRUE or FALSE if intervals tell, and otherwise the condition."""
        if isinstance(condition, Junction) and not condition.parts:
            return condition
        if self.variables.plainly_holds(condition):
            return TRUE
        return FALSE if self.variables.plainly_holds(condition.negated()) else condition

    def extreme(self, exprs: Sequence[Expr], sign: int) -> Expr:
        """Return the greatest of some expressions if `sign` is 1, and the least if it is -1."""
        best, pick = exprs[0], max if sign > 0 else min
        for other in exprs[1:]:
            (low, high), ends = self.variables.interval(best), self.variables.interval(other)
            test = at_least(best.scaled(sign), other.scaled(sign))
            span = pick(low, ends[0]), pick(high, ends[1])
            best = self.variables.chosen("%extreme", test, best, other, span)
        return best

    def follow(self, term: Term, op: Op, operands: Sequence[Term]) -> None:
        """Give `term` its affine value, if it is an arith op's result on affine operands."""
        if not is_followed(op) or not all(each.is_affine() for each in operands):
            return
        if "isExact" in op.attributes and len(operands) == 1:
            return  # Where an exact cast gives poison is not modelled.
        last = operands[-1].number
        if "div" in op.definition.computes and last is not None and last == constant(-1):
            return  # The least number over -1 is undefined.
        self._bound = dict(zip(op.operands, operands, strict=True))
        self._arithmetic.forget()
        try:
            truth = self._arithmetic.condition(op) if term.type.width == 1 else None
            number = self._arithmetic.number(op) if truth is None else None
            found = truth or number
            if found is not None and len(found.key()) <= LONGEST:
                poison = any_of(
                    [*[each.poison for each in operands], self._arithmetic.overflow(op)]
                )
                term.poison = self.decided(poison)
                term.truth, term.number = truth and self.decided(truth), number
        except LimitError:
            return

    def choose(self, choice: Choice, poison: Condition) -> None:
        """Give a choice its affine value, if both sides have one. Its condition may be `poison`."""
        test, first, second = choice.condition, choice.first, choice.second
        if not first.is_affine() or not second.is_affine():
            return

        def either(one: Condition, other: Condition) -> Condition:
            return self.decided(any_of([all_of([test, one]), all_of([test.negated(), other])]))

        try:
            choice.poison = any_of([poison, either(first.poison, second.poison)])
            if choice.type.width == 1:
                choice.truth = either(self.truth(first), self.truth(second))
            else:
                sides = self.number(first), self.number(second)
                choice.number = self.variables.chosen("%choice", test, *sides)
        except LimitError:
            return

    def lift(self, term: Term, may_load: bool = True) -> bool:
        """Make a term affine by a symbol, if it never varies in a call. Returns whether it is."""
        if term.is_affine() or not width_of(term.type):
            return term.is_affine()
        meaning = self._meaning(term, may_load, [LONGEST // 20])
        if meaning is None:
            return False
        if isinstance(term, Computed) and term.op is not None and is_followed(term.op):
            if term.operation.kind == term.op.definition.computes != "arith.select":
                if all(self.lift(each, may_load) for each in term.operands):
                    self.follow(term, term.op, term.operands)
        if not term.is_affine() and self._has_room(meaning):
            name = term.op.results[0].name if term.op and term.op.results else "%value"
            term.number = self.symbol(meaning, name, signed_range(term.type.width))
        return term.is_affine()

    def _has_room(self, meaning: str) -> bool:
        if meaning not in self.symbols:
            self._derived += 1
        return meaning in self.symbols or self._derived <= _MOST_DERIVED

    def _meaning(self, term: Term, may_load: bool, budget: list[int]) -> str | None:
        """Return a text that tells which function of the inputs a term is, if it is a fixed one."""
        budget[0] -= 1
        if budget[0] < 0 or term.poison != FALSE:
            return None
        if isinstance(term, Literal):
            return f"{term.bits}:{term.type.key}"
        if isinstance(term, Input):
            return term.key
        if isinstance(term, Known) and term.number is not None and self.is_fixed(term.number):
            return f"({term.number.key()}):{term.type.key}"
        if isinstance(term, Loaded) and may_load:
            access, array = term.access, term.access.array
            earlier = array.writes + (array.history.writes if array.history else [])
            is_first = not access.scope.dims and all(w.position > access.position for w in earlier)
            if array.key and is_first and all(map(self.is_fixed, access.subscripts)):
                return f"{array.key}{[each.key() for each in access.subscripts]}"
        if isinstance(term, Computed) and not term.operation.may_poison:
            parts = [self._meaning(each, may_load, budget) for each in term.operands]
            return None if None in parts else f"{term.operation.key}{parts}"
        return None

    def is_fixed(self, expr: Expr) -> bool:
        """Return whether an expression depends on symbols alone."""
        used = all_of(self.variables.with_axioms([Constraint(expr, False)])).variables()
        return all(key in self.names or key in self.variables.definitions for key in used)

    def linear(self, expr: Expr) -> Expr | None:
        """Return an expression with a symbol for each product or quotient of symbols.

        That is None if one involves a loop.
        """
        if not expr.depth():
            return expr
        total = Sum()
        for atom, coefficient in zip(expr.atoms, expr.coefficients, strict=True):
            found = self._linear_atom(atom)
            if found is None:
                return None
            total.add(found, coefficient)
        return total.finish().shifted(expr.constant)

    def _linear_atom(self, atom: Atom) -> Expr | None:
        if not atom.operands:
            return Expr((atom,), (1,), 0)
        left, right = [self.linear(each) for each in atom.operands]
        if left is None or right is None:
            return None
        if atom.divisor:
            return combine(atom.kind, left, right)
        if not (self.is_fixed(left) and self.is_fixed(right) and self._has_room(atom.key)):
            return None
        return self.symbol(atom.key, "%value", signed_range(64))


def known(number: Expr, type_: Type, op: Op | None) -> Term:
    """Return the term for an affine number."""
    return Known(number, type_, op) if number.atoms else Literal(number.constant, type_, op)
