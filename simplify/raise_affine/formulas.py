"""The bounds, subscripts and conditions of one op, as exact affine expressions.

The integer model gives a variable of its own to whatever may wrap, or is defined by cases. Each
such variable must turn out, under the facts, to be one of its cases, or their least or greatest;
or else be a value that can serve as a symbol. Last, no term may overflow an index.
"""

from __future__ import annotations

from functools import cached_property
from typing import Final

from polyir.affine.conditions import (
    AllOf,
    Condition,
    Constraint,
    Junction,
    all_of,
    any_of,
    at_least,
    equal,
)
from polyir.affine.expr import ZERO, Atom, Expr, combine, constant, from_atom
from polyir.analysis.values.facts import Facts, given_by
from polyir.analysis.values.integer_model import IntegerModel, atoms_of
from polyir.analysis.values.to_affine_map import LARGEST_INDEX, has_small_numbers
from polyir.analysis.values.variables import between, signed_range, width_of
from polyir.ir.core import Op, Value
from polyir.ir.traits import AFFINE_OPERANDS, BRANCHING, SELECT
from polyir.ir.types import INDEX
from polyir.simplify.raise_affine.operands import AffineOperands
from polyir.simplify.remark_text import describe_expr
from polyir.transform.editor import is_size
from polyir.transform.errors import TransformError

LEAST: Final = 1
GREATEST: Final = -1
_MAX_SOURCES: Final = 200
_MAX_STEPS: Final = 64
_INDEX_RANGE: Final = signed_range(INDEX.width)


class Formulas:
    """Translates the operands `values` of `op`, which is undefined if one of them is poison.

    The results are over the variables of `leaves`, each of which `operands` has accepted. Methods
    raise TransformError, with the reason, if there is no exact form.
    """

    def __init__(
        self,
        op: Op,
        values: tuple[Value, ...],
        facts: Facts,
        operands: AffineOperands,
        leaves: IntegerModel,
    ) -> None:
        self._op, self._values, self._outer, self._model = op, values, facts, facts.model
        self._operands, self._leaves = operands, leaves
        self._steps = 0

    def exprs(self, value: Value, which: int = 0) -> list[Expr]:
        """Return expressions whose LEAST or GREATEST is `value`; by default, only one."""
        try:
            return [self._spelled(e) for e in self._resolved(self._model.expr_of(value), which)]
        except TransformError:
            if not self._operands.accepts(value, self._op):
                raise
            return [self._leaves.variable(value)]

    def constraints(self, test: Value) -> tuple[list[Constraint], bool]:
        """Return the constraints under which an i1 is true; or, with True, false."""
        condition = self._opened(self._model.truth_of(test))
        for is_negated, side in ((False, condition), (True, condition.negated())):
            found: list[Constraint] = []
            if self._collect(side, found):
                parts = [part for each in _paired(found) for part in self._constraints_for(each)]
                return list(dict.fromkeys(parts)) or [Constraint(ZERO, True)], is_negated
        raise TransformError("neither its condition nor the opposite is a conjunction")

    def _opened(self, condition: Condition) -> Condition:
        """Look into each guard that gives an i1, as C's `&&` and `||` do."""
        if isinstance(condition, Junction):
            parts = [self._opened(part) for part in condition.parts]
            return all_of(parts) if isinstance(condition, AllOf) else any_of(parts)
        keys = condition.variables()
        value = self._model.values[keys[0]] if len(keys) == 1 else None
        if value is None or value.type.width != 1 or value.op is None or not _is_yielded(value):
            return condition
        self._spend()
        test = self._outer.condition_of(value.op)
        then, otherwise = [self._model.truth_of(each) for each in _yields(value)]
        truth = self._opened(any_of([all_of([test, then]), all_of([test.negated(), otherwise])]))
        sides = [(truth, 1), (truth.negated(), 0)]
        return any_of([side for side, bit in sides if condition.holds_at({keys[0]: bit})])

    def _collect(self, condition: Condition, found: list[Constraint]) -> bool:
        """Add constraints that amount to `condition`, given those found, if that can be done."""
        if isinstance(condition, Constraint):
            found += [condition] if condition.expr.atoms or not condition.holds_at({}) else []
            return True
        assert isinstance(condition, Junction)
        if isinstance(condition, AllOf):
            return all(self._collect(part, found) for part in condition.parts)
        facts = self._facts.assuming(all_of([*found]))
        possible = [part for part in condition.parts if not facts.excludes(part)]
        if len(possible) == 1:
            return self._collect(possible[0], found)
        return facts.implies(condition)

    def _constraints_for(self, constraint: Constraint) -> list[Constraint]:
        exprs = self._resolved(constraint.expr, 0 if constraint.is_equality else LEAST)
        parts = [Constraint(expr, constraint.is_equality).tightened() for expr in exprs]
        return [Constraint(self._spelled(part.expr), part.is_equality) for part in parts]

    def _spend(self) -> None:
        self._steps += 1
        if self._steps > _MAX_STEPS:
            raise TransformError("it has too many cases")

    def _resolved(self, expr: Expr, which: int) -> list[Expr]:
        """Replace each variable that is defined by cases, as far as the facts allow."""
        pending, settled, found = [expr], set[str](), list[Expr]()
        for each in pending:  # The list grows as we go.
            atoms = atoms_of([each]).items()
            open_ones = (a for k, a in atoms if k not in settled and self._cases(a))
            atom = next(open_ones, None)
            if atom is None:
                found.append(each)
                continue
            self._spend()
            options = self._options(each, atom, which)
            if not options:
                settled.add(atom.key)
            pending += options or [each]
        return list(dict.fromkeys(found))

    def _cases(self, atom: Atom) -> list[Expr]:
        if atom.operands:
            return []
        value = self._model.values[atom.key]
        if value.type.width > 1 and _is_yielded(value) and self._sources.get(value):
            return [self._model.expr_of(each) for each in _yields(value)]
        return self._model.cases_of(atom.key)

    def _options(self, expr: Expr, atom: Atom, which: int) -> list[Expr]:
        facts, cases = self._facts, self._cases(atom)
        options = [expr.substitute({atom.key: case}) for case in cases]
        matches: list[Condition] = [equal(from_atom(atom), case) for case in cases]
        for option, match in zip(options, matches, strict=True):
            if facts.implies(match):
                return [option]
        beyond: list[Condition] = [at_least(e.scaled(which), expr.scaled(which)) for e in options]
        return options if which and facts.implies(all_of([*beyond, any_of(matches)])) else []

    def _spelled(self, expr: Expr) -> Expr:
        total = constant(expr.constant)
        for atom, factor in zip(expr.atoms, expr.coefficients, strict=True):
            total = total.plus(self._spelled_atom(atom), factor)
        terms = [from_atom(a).scaled(k) for a, k in zip(expr.atoms, expr.coefficients, strict=True)]
        for part in [*terms, expr]:
            if not has_small_numbers([part], LARGEST_INDEX) or not self._fits(part, _INDEX_RANGE):
                raise TransformError(f"{describe_expr(part, self._model)} could overflow an index")
        return total

    def _fits(self, expr: Expr, interval: tuple[int, int]) -> bool:
        low, high = self._model.interval(expr)
        is_plain = interval[0] <= low and high <= interval[1]
        return is_plain or self._facts.implies(between(expr, interval))

    def _spelled_atom(self, atom: Atom) -> Expr:
        """HLS tools print a division as C's, so a new one needs a dividend that is not negative."""
        try:
            if not atom.operands:
                raise TransformError(self._trouble_with(self._model.values[atom.key]))
            text = describe_expr(from_atom(atom), self._model)
            if not atom.divisor:
                raise TransformError(f"{text} is not affine")
            dividend = self._spelled(atom.operands[0])
            if not self._fits(atom.operands[0], (0, LARGEST_INDEX)):
                raise TransformError(f"in {text}, the dividend may be negative")
            return combine(atom.kind, dividend, atom.operands[1])
        except TransformError:
            carrier = self._carrier(atom)
            if carrier is None:
                raise
            return self._leaves.variable(carrier)

    def _trouble_with(self, value: Value) -> str:
        if value.parent_op() is None:  # The model made it up.
            return f"{value.name} may wrap around, or is affine only in pieces"
        if self._sources.get(value) is False and self._operands.accepts(value, self._op):
            return f"{value.name} may be poison where the condition does not look at it"
        return f"{value.name} is neither a counter of an affine loop nor a possible symbol"

    def _carrier(self, atom: Atom) -> Value | None:
        """Return a value that equals `atom`, and that the op can have as an operand."""
        own, wanted = self._model.values.get(atom.key), from_atom(atom)
        if own is not None and own.block is not None and own.type == INDEX:
            if self._operands.accepts(own, self._op):
                return own
        # Among equals, the last to be found is the nearest to where the value comes from.
        equals = [v for v in reversed(self._sources) if self._model.expr_of(v) == wanted]
        safe = [v for v in equals if self._sources[v] or v.block is not None or is_size(v)]
        casts = [v for v in safe if v.type == INDEX and safe[0].home() is v.home()]
        return next((v for v in casts + safe if self._operands.accepts(v, self._op)), None)

    @cached_property
    def _sources(self) -> dict[Value, bool]:
        """The integers that the operands follow from, and whether poison there must spread."""
        found = dict.fromkeys(self._values, True)
        pending = list(found)
        for value in pending:  # The list grows as we go.
            inputs, arms = self._inputs(value) if len(found) < _MAX_SOURCES else ((), ())
            for each, is_sure in [(v, found[value]) for v in inputs] + [(v, False) for v in arms]:
                if width_of(each.type) and (each not in found or is_sure > found[each]):
                    found[each] = is_sure
                    pending.append(each)
        return {value: is_sure for value, is_sure in found.items() if value.type.width > 1}

    def _inputs(self, value: Value) -> tuple[tuple[Value, ...], tuple[Value, ...]]:
        """Return what `value` always depends on, and what only in some cases."""
        op, meaning = value.op, self._model.meaning(value)
        if op is not None and _is_yielded(value):
            return op.operands, _yields(value)
        inputs = self._model.inputs(value) if meaning is None else meaning[1].operands
        if op is not None and op.has(SELECT) and inputs == op.operands:
            return inputs[:-2], inputs[-2:]
        return inputs, ()

    @cached_property
    def _facts(self) -> Facts:
        """The facts at the op, and that each value which is not poison fits its type."""
        model, known = self._model, list[Condition]()
        for value, is_sure in self._sources.items():
            if is_sure or value.block is not None:
                known.append(between(model.expr_of(value), signed_range(value.type.width)))
            meaning = model.meaning(value) if is_sure else None
            if meaning is not None and value.op is not None and value.op.has(AFFINE_OPERANDS):
                known += [between(each, _INDEX_RANGE) for each in model.results(meaning[1])]
            if is_sure and value.op is not None and _is_yielded(value):
                test = self._outer.condition_of(value.op)
                first, second = [
                    equal(model.expr_of(value), model.expr_of(v)) for v in _yields(value)
                ]
                known.append(any_of([all_of([test, first]), all_of([test.negated(), second])]))
        return self._outer.assuming(all_of(known))


def _is_yielded(value: Value) -> bool:
    return value.op is not None and value.op.has(BRANCHING) and not value.op.extra_attributes()


def _yields(value: Value) -> tuple[Value, ...]:
    assert value.op is not None
    position = value.op.results.index(value)
    return given_by(value.op, 0)[position], given_by(value.op, 1)[position]


def _paired(constraints: list[Constraint]) -> list[Constraint]:
    """Turn `e >= 0` and `-e >= 0` into `e == 0`, as the opposite of `ne` comes in two halves."""
    found: dict[Expr, bool] = {}
    for each in constraints:
        opposite = each.expr.scaled(-1)
        if opposite in found:
            found[opposite] = True
        else:
            found[each.expr] = each.is_equality or found.get(each.expr, False)
    return [Constraint(expr, is_equality) for expr, is_equality in found.items()]
