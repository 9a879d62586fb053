"""Turns what an `scf.if` or a select compares into constraints that affine bounds can be made of.

A comparison holds for every number, but an affine bound must not overflow: `i <= n` ends at
`n + 1`, and `n` may be the largest index. So such an `n` is first clamped to the loops' range.
"""

from __future__ import annotations

from typing import Final

from polyir.affine.conditions import AllOf, Condition, Constraint, Junction, all_of, any_of
from polyir.affine.expr import Expr
from polyir.analysis.values.affine_rules import is_top_level
from polyir.analysis.values.facts import Facts
from polyir.analysis.values.integer_model import atoms_of
from polyir.analysis.values.loop_view import Loop
from polyir.analysis.values.to_affine_map import MapSpeller, is_spellable
from polyir.dialects.affine import build as affine
from polyir.dialects.arith import build as arith
from polyir.ir.core import MapResult, Op, Value
from polyir.ir.traits import AFFINE_SCOPE
from polyir.ir.types import INDEX, INDEX_KIND
from polyir.simplify.split_loops.comparisons import representatives, resolved, sources_of
from polyir.transform.editor import extreme
from polyir.transform.errors import TransformError
from polyir.transform.hoisting import Draft

_ROOMY: Final = 1 << 40  # Sums of a few such numbers, with small factors, cannot overflow.


class AffineTests:
    """Translates for one nest of affine loops. New symbols are drafted for before `anchor`."""

    def __init__(self, loops: tuple[Loop, ...], anchor: Op, draft: Draft) -> None:
        self._loops, self._anchor, self._draft = loops, anchor, draft
        self._model = loops[0].outside.model
        self._in_bounds = self._model.values_in([e for one in loops for e in one.lower + one.upper])
        self._casts: dict[Value, Value] = {}
        # The pass itself may have put any symbol in a minimum or a maximum.
        free = [one for one in loops if all(end.atoms for end in one.upper)]
        sole = [side[0] for one in free for side in (one.lower, one.upper) if len(side) == 1]
        self._in_sole_bounds = self._model.values_in(sole)
        self._clamps: dict[Value, list[Value]] = {}

    def constraint(self, leaf: Constraint, test: Value, facts: Facts) -> Constraint | None:
        """Return what a part of `test` means, given the facts where `test` is computed."""
        leaf = resolved(leaf, facts)
        known = [*[each.value for each in self._loops], *self._in_bounds, test]
        equals = representatives(sources_of(known, facts.model), facts.model)
        meanings: dict[str, Expr] = {}
        wide: list[Value] = []
        for key in leaf.variables():
            value = self._operand(equals.get(key, []))
            if value is None:
                return None
            meanings[key] = self._model.variable(value)
            wide += [] if self._has_room(value, facts) else [value]
        found = leaf.substitute(meanings)
        if not is_spellable([found.expr], _ROOMY) or len(wide) > 1:
            return None
        if not wide or self._is_plain(found, wide[0]):
            return found
        key = self._model.variable(wide[0]).atoms[0].key
        clamps = [each for each in self._in_bounds if _is_clamp_of(each, wide[0])]
        for clamp in [*clamps, *self._clamps.get(wide[0], []), None]:
            symbol = clamp or self._clamped(wide[0], found.expr, key)
            if symbol is not None:
                self._clamps[wide[0]] = [symbol]
                near = found.substitute({key: self._model.variable(symbol)})
                back = Constraint(facts.model.translated(near.expr, self._model), near.is_equality)
                if facts.assuming(leaf).implies(back) and facts.assuming(back).implies(leaf):
                    return near
        return None

    def _operand(self, values: list[Value]) -> Value | None:
        """Return an induction variable, or else a symbol, that equals these values."""
        for value in values:
            if any(value is each.value for each in self._loops):
                return value
        owner, draft = self._anchor.parent_op(), self._draft
        if owner is None or not owner.has(AFFINE_SCOPE):
            return None
        usable = [each for each in values if draft.ops_for([each], self._anchor) is not None]
        usable.sort(key=lambda each: (each.type.kind != INDEX_KIND, not is_top_level(each)))
        if not usable or usable[0].type.width > INDEX.width:
            return None
        value = usable[0]
        if value.type.kind != INDEX_KIND and value not in self._casts:
            self._casts[value] = arith.index_cast(
                draft.builder, value, INDEX, _named(value, "index")
            )
        return self._casts.get(value, value)

    def _has_room(self, value: Value, facts: Facts) -> bool:
        """What the loops' own bounds are made of is already taken not to overflow."""
        if any(value is each.value for each in self._loops) or value in self._in_sole_bounds:
            return True
        own = facts.model.expr_of(value)
        least, most = facts.model.interval(own)
        low, high = (least, most) if most - least <= _ROOMY else facts.range_of(own)
        return low is not None and high is not None and low >= -_ROOMY and high <= _ROOMY

    def _is_plain(self, constraint: Constraint, symbol: Value) -> bool:
        """Return whether it is `i < symbol`, or the opposite, so that the cut is at `symbol`."""
        gaps = [
            each.variable.minus(self._model.variable(symbol))
            for each in self._loops
            if each.step == 1
        ]
        sides = [constraint.expr, constraint.expr.scaled(-1).shifted(-1)]
        return not constraint.is_equality and any(gap in sides for gap in gaps)

    def _clamped(self, value: Value, expr: Expr, key: str) -> Value | None:
        factor, own = expr.coefficient(key), self._model.variable(value)
        if abs(factor) != 1 or expr.divides_or_multiplies(key):
            return None
        other = expr.plus(own, -factor).scaled(-factor)
        if atoms_of([other]).keys().isdisjoint([each.key for each in self._loops]):
            return None
        try:
            ends = [extreme(other, sign, self._loops).shifted(sign) for sign in (1, -1)]
        except TransformError:
            return None
        speller, builder = MapSpeller(self._model), self._draft.builder
        speller.symbols.update(self._model.values_in([own, *ends]))
        capped = affine.minimum(builder, speller.map([own, ends[0]]), _named(value, "capped"))
        speller.symbols.add(capped)
        limits = speller.map([self._model.variable(capped), ends[1]])
        return affine.apply(builder, limits, _named(value, "clamped"))


def rebuilt(condition: Condition, leaves: dict[Constraint, Constraint]) -> Condition:
    """Return a condition with other constraints in the place of its own."""
    if isinstance(condition, Constraint):
        return leaves[condition]
    assert isinstance(condition, Junction)
    parts = [rebuilt(part, leaves) for part in condition.parts]
    return all_of(parts) if isinstance(condition, AllOf) else any_of(parts)


def _named(value: Value, suffix: str) -> str:
    return f"{value.name}_{suffix}" if value.name[1:].isidentifier() else "%" + suffix


def _is_clamp_of(value: Value, source: Value) -> bool:
    for how in (MapResult.MAXIMUM, MapResult.MINIMUM):
        meaning = None if value.op is None else value.op.integer()
        if meaning is None or meaning[0] is not how or not meaning[1].operands:
            return False
        value = meaning[1].operands[0]
    return value is source
