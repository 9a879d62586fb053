"""The maps and sets of one op: composed, made cheaper, and spelled again."""

from __future__ import annotations

from typing import Final, NamedTuple

from polyir.affine.conditions import Constraint
from polyir.affine.expr import PRODUCT, Expr, is_semi_affine
from polyir.analysis.values.affine_rules import boundary_of, is_valid_symbol
from polyir.analysis.values.facts import Facts
from polyir.analysis.values.integer_model import IntegerModel, atoms_of
from polyir.analysis.values.to_affine_map import MapSpeller
from polyir.ir.core import Application, Op, Value
from polyir.simplify.simplify_affine.terms import Terms, cost
from polyir.support.errors import MayOverflowError

_MAX_ATOMS: Final = 32  # A chain of maps can add to an expression at each step.


class MapUse(NamedTuple):
    """A map or a set of an op. `sign` is 1 if only its least result counts, -1 if the greatest."""

    application: Application
    sign: int


class MapRewriter:
    """Rewrites one op's maps. `absorbable` has the map of each value that may be composed."""

    def __init__(
        self, op: Op, uses: list[MapUse], absorbable: dict[Value, Application], facts: Facts
    ) -> None:
        self._op, self._uses, self._absorbable = op, uses, absorbable
        self._leaves = IntegerModel()
        self._terms = Terms(op, self._leaves, facts)
        self._speller = MapSpeller(self._leaves, [use.application for use in uses])

    def rewritten(self) -> list[Application]:
        """Return the new maps. One that cannot be improved is returned itself."""
        old = [self._terms.read(use.application) for use in self._uses]
        new = self._cheapened(old)
        for value in list(self._leaves.values.values()):
            if self._may_absorb(value):
                new = self._absorbing(value, new)
        mentioned = {value for exprs in old for value in self._values_in(exprs)}
        return [
            self._spelled(application, new[k])
            if new[k] != old[k] or self._has_needless_operands(application, old[k], mentioned)
            else application
            for k, (application, _) in enumerate(self._uses)
        ]

    def _cheapened(self, groups: list[list[Expr]]) -> list[list[Expr]]:
        found: list[list[Expr]] = []
        for exprs, (_, sign) in zip(groups, self._uses, strict=True):
            cheaper = [self._terms.cheapened(expr) for expr in exprs]
            found.append(self._terms.deciding(cheaper, sign) if sign else cheaper)
        return found

    def _values_in(self, exprs: list[Expr]) -> list[Value]:
        atoms = atoms_of(exprs)
        return [value for key, value in self._leaves.values.items() if key in atoms]

    def _may_absorb(self, value: Value) -> bool:
        definition = self._absorbable.get(value)
        if definition is None or value.op is None:
            return False
        if value in self._speller.symbols and not all(map(is_valid_symbol, definition.operands)):
            return False
        return not definition.operands or boundary_of(value.op) is boundary_of(self._op)

    def _absorbing(self, value: Value, groups: list[list[Expr]]) -> list[list[Expr]]:
        """Return `groups` with the definition of `value` in its place, unless that costs more."""
        definition, before = self._absorbable[value], _flat(groups)
        key = self._leaves.variable(value).atoms[0].key
        try:
            (meaning,) = self._terms.read(definition)
            composed = [[self._terms.substituted(e, {key: meaning}) for e in g] for g in groups]
        except MayOverflowError:
            return groups
        atoms, old_atoms = atoms_of(_flat(composed)), atoms_of(before)
        if any(len(atoms_of([expr])) > _MAX_ATOMS for expr in _flat(composed)) and meaning.atoms:
            return groups
        for atom in atoms.values():
            if is_semi_affine(atom) and atom.key not in old_atoms:
                is_invalid = atom.kind != PRODUCT and not atom.operands[1].atoms
                if meaning.atoms or is_invalid:  # MLIR wants symbols on the right side.
                    return groups
        composed = self._cheapened(composed)
        freed = cost([meaning]) if self._takes_over(value) else 0
        if cost(_flat(composed)) > cost(before) + freed:
            return groups
        if value in self._speller.symbols:
            self._speller.symbols.update(definition.operands)
        return composed

    def _takes_over(self, value: Value) -> bool:
        """Return whether composing `value` leaves its op unused, and computes it no more often."""
        op, owner = self._op, self._op.parent_op()
        while owner is not None and op.parent is not value.home():
            if owner.definition.condition is None:
                return False
            op, owner = owner, owner.parent_op()
        mapped = self._op.operands
        if not _shares_operands(self._op):
            mapped = tuple(v for use in self._uses for v in use.application.operands)
        return value.use_count == mapped.count(value)

    def _has_needless_operands(
        self, application: Application, exprs: list[Expr], mentioned: set[Value]
    ) -> bool:
        """In a subscript each mention is an operand, and parallel bounds share their operands."""
        op = self._op
        if _shares_operands(op) or (op.definition.effects and not op.generic):
            return not mentioned.issuperset(application.operands)
        return len(self._values_in(exprs)) < len(application.operands)

    def _spelled(self, old: Application, exprs: list[Expr]) -> Application:
        order, model = self._values_in(exprs), old.attribute
        if model.is_set:
            pairs = zip(exprs, model.constraints, strict=True)
            new = self._speller.set([Constraint(e, like.is_equality) for e, like in pairs], order)
        else:
            new = self._speller.map(exprs, order)
        new.attribute.styled_like(model)
        return new


def _shares_operands(op: Op) -> bool:
    """Return whether `op` is a parallel loop, whose bounds are slices of two joint maps."""
    roles = op.loop()
    return roles is not None and roles.is_parallel


def _flat(groups: list[list[Expr]]) -> list[Expr]:
    return [expr for exprs in groups for expr in exprs]
