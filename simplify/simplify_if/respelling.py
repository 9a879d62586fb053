"""Respells a guard over the values that its operands were computed from."""

from __future__ import annotations

from typing import Final

from polyir.affine.conditions import Constraint, all_of
from polyir.affine.expr import Atom, Expr, is_semi_affine
from polyir.affine.notation.mlir import positional
from polyir.analysis.values.affine_rules import boundary_of, is_valid_symbol
from polyir.analysis.values.facts import Facts
from polyir.analysis.values.integer_model import IntegerModel
from polyir.ir.attributes import AffineAttribute, affine_set
from polyir.ir.core import AFFINE_OPERANDS, CONSTANT, EXACTLY, Application, Op, Value
from polyir.support.errors import LimitError

_LARGEST: Final = (1 << 63) - 1


class Composer(IntegerModel):
    """Looks only through what a guard may absorb: constants, and maps on its side of any
    unknown op's boundary."""

    def __init__(self) -> None:
        super().__init__()
        self._rearranged: set[Value] = set()

    def meaning(self, value: Value) -> tuple[int, Application] | None:
        op, found = value.op, super().meaning(value)
        if op is None or found is None or found[0] != EXACTLY:
            return None
        if not op.has(CONSTANT | AFFINE_OPERANDS) or (op.operands and op.extra_attributes()):
            return None
        return found

    def inputs(self, value: Value) -> tuple[Value, ...]:
        return ()

    def define(self, value: Value, how: int, application: Application) -> Expr:
        assert value.op is not None
        if not self._can_absorb(value.op, application.operands):
            return self.variable(value)
        if self._rearranges(application, self.arguments(application)):
            self._rearranged.add(value)
        return super().define(value, how, application)

    def _can_absorb(self, user: Op, operands: tuple[Value, ...]) -> bool:
        return all(self._is_within_reach(user, value) for value in operands)

    def _is_within_reach(self, user: Op, value: Value) -> bool:
        """Whether `user` may name the variables that `value` is made of."""
        expr, op = self.expr_of(value), value.op
        if op is None or not expr.atoms or op.parent is user.parent or self._is_leaf(value):
            return True
        return boundary_of(op) is boundary_of(user)

    def _is_leaf(self, value: Value) -> bool:
        atoms = self.expr_of(value).atoms
        return len(atoms) == 1 and self.values.get(atoms[0].key) is value

    def _rearranges(self, application: Application, arguments: dict[str, Expr]) -> bool:
        """Whether composing multiplies a sum out or adds like terms, here or further up."""
        attribute = application.attribute
        if attribute.distributed or any(v in self._rearranged for v in application.operands):
            return True
        return any(_rearranges_expr(expr, arguments) for expr in attribute.expressions())

    def respell(self, guard: Op, kept: list[int], facts: Facts) -> Application | None:
        """The guard with only the constraints `kept`, or None if that is no simpler."""
        assert guard.definition.condition is not None
        old = guard.definition.condition(guard)
        plain = [self.variable(value) for value in old.operands]
        composed = [
            self.expr_of(value) if self._is_within_reach(guard, value) else self.variable(value)
            for value in old.operands
        ]
        absorbs = any(composed[index] is not expr for index, expr in enumerate(plain))
        if absorbs:
            new = self._spell(old, kept, composed, facts, True)
            if new is not None:
                return new
        shorter = len(kept) < len(old.attribute.constraints)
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
        atoms: dict[str, Atom] = {}
        for constraint in constraints:
            constraint.collect_atoms(atoms)
        if composed and any(is_semi_affine(atom) for atom in atoms.values()):
            return None  # MLIR allows that only where the right side is made of symbols
        parts = [c.expr for c in constraints] + [e for a in atoms.values() for e in a.operands]
        if not all(_fits_in_64_bits(part) for part in parts):
            return None
        if self._rearranges(old, arguments) and not self._stays_in_range(parts, facts):
            return None
        return self._over_operands(old, constraints, _leaves_in_order(exprs, atoms))

    def _stays_in_range(self, exprs: list[Expr], facts: Facts) -> bool:
        """Whether the facts keep every scaled term so small that no partial sum overflows."""
        for expr in exprs:
            for index, atom in enumerate(expr.atoms):
                factor = abs(expr.coefficients[index])
                if factor > 1:
                    term = Expr((atom,), (1,), 0)
                    leaves = Constraint(term, False).variables()
                    term = term.substitute({k: facts.model.expr_of(self.values[k]) for k in leaves})
                    room = (_LARGEST - abs(expr.constant)) // (factor * len(expr.atoms))
                    low, high = term.shifted(room), term.scaled(-1).shifted(room)
                    if not facts.implies(all_of([Constraint(low, False), Constraint(high, False)])):
                        return False
        return True

    def _over_operands(
        self, old: Application, constraints: list[Constraint], leaves: list[str]
    ) -> Application:
        """An operand keeps its role. A new one is a dimension, unless certainly a symbol."""
        old_dims = set(old.operands[: old.attribute.dim_count])
        old_symbols = set(old.operands[old.attribute.dim_count :])
        dims: list[Value] = []
        symbols: list[Value] = []
        names: dict[str, Expr] = {}
        for leaf in leaves:
            value = self.values[leaf]
            is_symbol = value in old_symbols or (value not in old_dims and is_valid_symbol(value))
            names[leaf] = positional("s", len(symbols)) if is_symbol else positional("d", len(dims))
            (symbols if is_symbol else dims).append(value)
        attribute = affine_set(len(dims), len(symbols), [c.substitute(names) for c in constraints])
        attribute.model = _spelled_model(old.attribute)
        return Application(attribute, tuple(dims + symbols))


def _spelled_model(attribute: AffineAttribute) -> AffineAttribute | None:
    return attribute if attribute.text else attribute.model


def _leaves_in_order(exprs: list[Expr], used: dict[str, Atom]) -> list[str]:
    atoms: dict[str, Atom] = {}
    for expr in exprs:
        expr.collect_atoms(atoms)
    return [key for key, atom in atoms.items() if not atom.operands and key in used]


def _has_needless_operands(application: Application) -> bool:
    atoms: dict[str, Atom] = {}
    for constraint in application.attribute.constraints:
        constraint.collect_atoms(atoms)
    unused = any(name not in atoms for name in application.attribute.names)
    return unused or len(set(application.operands)) < len(application.operands)


def _fits_in_64_bits(expr: Expr) -> bool:
    return abs(expr.constant) <= _LARGEST and all(abs(c) <= _LARGEST for c in expr.coefficients)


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
