"""Respells a guard over the values that its operands were computed from."""

from __future__ import annotations

from typing import Final

from polyir.affine.conditions import Constraint, all_of
from polyir.affine.expr import Expr, from_atom
from polyir.analysis.values.facts import Facts
from polyir.analysis.values.integer_model import AffineModel, atoms_of
from polyir.analysis.values.to_affine_map import (
    MapSpeller,
    has_small_numbers,
    is_spellable,
    subexpressions,
)
from polyir.ir.core import Application, MapResult, Op, Value
from polyir.support.errors import LimitError

_LARGEST: Final = (1 << 63) - 1


class Respeller(AffineModel):
    """An affine model that also notes where composing could make an expression overflow."""

    def __init__(self) -> None:
        super().__init__()
        self._rearranged: set[Value] = set()

    def define(self, value: Value, how: MapResult, application: Application) -> Expr:
        """Return the composed expression, and note whether composing rearranged it."""
        found = super().define(value, how, application)
        is_leaf = len(found.atoms) == 1 and self.values.get(found.atoms[0].key) is value
        if not is_leaf and self._rearranges(application, self.arguments(application)):
            self._rearranged.add(value)
        return found

    def _rearranges(self, application: Application, arguments: dict[str, Expr]) -> bool:
        """Return whether composing multiplies a sum out or adds like terms, here or further up."""
        attribute = application.attribute
        if attribute.distributed or any(v in self._rearranged for v in application.operands):
            return True
        return any(_rearranges_expr(expr, arguments) for expr in attribute.expressions())

    def respell(self, guard: Op, kept: list[int], facts: Facts) -> Application | None:
        """Return the guard's set with only the constraints `kept`, if that is simpler."""
        old = guard.condition()
        assert old is not None
        shorter = len(kept) < len(old.attribute.constraints)
        if not shorter and all(value.op is None for value in old.operands):
            if not _has_needless_operands(old):
                return None
        plain = [self.variable(value) for value in old.operands]
        composed = [
            self.expr_of(value) if self.is_within_reach(guard, value) else self.variable(value)
            for value in old.operands
        ]
        absorbs = any(composed[index] is not expr for index, expr in enumerate(plain))
        if absorbs:
            new = self._spell(old, kept, composed, facts, True)
            if new is not None:
                return new
        if shorter or _has_needless_operands(old):
            return self._spell(old, kept, plain, facts, False)
        return None

    def _spell(
        self, old: Application, kept: list[int], exprs: list[Expr], facts: Facts, composed: bool
    ) -> Application | None:
        arguments = old.attribute.bind(exprs)
        try:
            constraints = [
                old.attribute.constraints[k].substitute(arguments).tightened() for k in kept
            ]
        except LimitError:
            return None
        sides = [constraint.expr for constraint in constraints]
        # MLIR allows a semi-affine term only where its right side is made of symbols.
        if not (is_spellable(sides, _LARGEST) if composed else has_small_numbers(sides, _LARGEST)):
            return None
        if self._rearranges(old, arguments) and not self._stays_in_range(
            subexpressions(sides), facts
        ):
            return None
        used = self.values_in(sides)
        new = MapSpeller(self, [old]).set(
            constraints, [v for v in self.values_in(exprs) if v in used]
        )
        new.attribute.styled_like(old.attribute)
        return new

    def _stays_in_range(self, exprs: list[Expr], facts: Facts) -> bool:
        """Return whether the facts keep each scaled term so small that no sum overflows."""
        for expr in exprs:
            for index, atom in enumerate(expr.atoms):
                factor = abs(expr.coefficients[index])
                if factor > 1:
                    term = facts.model.translated(from_atom(atom), self)
                    room = (_LARGEST - abs(expr.constant)) // (factor * len(expr.atoms))
                    low, high = term.shifted(room), term.scaled(-1).shifted(room)
                    if not facts.implies(all_of([Constraint(low, False), Constraint(high, False)])):
                        return False
        return True


def _has_needless_operands(application: Application) -> bool:
    attribute, operands = application.attribute, application.operands
    if len(operands) > 1 and len(set(operands)) < len(operands):
        return True
    if attribute.is_sum_of_all():
        return False
    atoms = atoms_of(attribute.expressions())
    return any(name not in atoms for name in attribute.names)


def _rearranges_expr(expr: Expr, arguments: dict[str, Expr]) -> bool:
    seen: set[str] = set()
    for index, atom in enumerate(expr.atoms):
        if any(_rearranges_expr(operand, arguments) for operand in atom.operands):
            return True
        argument = arguments.get(atom.key)
        if argument is not None:
            is_sum = len(argument.atoms) + (1 if argument.constant else 0) > 1
            if is_sum and abs(expr.coefficients[index]) > 1:
                return True
            for inner in argument.atoms:
                if inner.key in seen:
                    return True
                seen.add(inner.key)
    return False
