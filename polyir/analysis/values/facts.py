"""What holds at an op: the bounds of the loops and the conditions of the guards around it.

What cannot be modelled is left out. The facts that remain still prove things, but they are
then inexact: a point that meets them might never occur.
"""

from __future__ import annotations

from polyir.affine.conditions import (
    TRUE,
    Condition,
    Constraint,
    all_of,
    any_of,
    at_least,
    conjunction,
    less_than,
)
from polyir.affine.expr import MOD, Expr, combine, constant
from polyir.affine.solve.extent import least_value
from polyir.affine.solve.solver import Point, Solver
from polyir.analysis.values.corners import Corners
from polyir.analysis.values.integer_model import IntegerModel
from polyir.analysis.values.variables import width_of
from polyir.ir.core import LoopRoles, Op, Value
from polyir.ir.nesting import enclosing
from polyir.ir.traits import BRANCHING, SELECT
from polyir.support.errors import LimitError


def is_guard(op: Op) -> bool:
    """Return whether one condition picks the op's branch or value, as a mask does not."""
    if not op.has(BRANCHING | SELECT):
        return False
    return op.definition.condition is not None or op.operands[0].type.shape is None


def given_by(guard: Op, side: int) -> tuple[Value, ...]:
    """Return what a guard gives if its condition holds (`side` 0), or if it fails (1)."""
    if guard.has(SELECT):
        return (guard.operands[side - 2],)
    branch = guard.body(side)
    return () if branch is None else branch.yielded()


class Facts:
    """The conditions that hold at some place. One immutable object serves all places like it.

    A question that the solver cannot answer raises UndecidedError.
    """

    __slots__ = ("_answers", "_corners", "_extensions", "conditions", "exact", "model", "solver")

    def __init__(
        self, model: IntegerModel, solver: Solver, conditions: list[Condition], exact: bool
    ) -> None:
        self.model = model
        self.solver = solver
        self.conditions = conditions
        self.exact = exact
        self._answers: dict[str, Point | None] = {}
        self._extensions: dict[str, Facts] = {}
        self._corners: Corners | None = None

    def assuming(self, condition: Condition, exact: bool = True) -> Facts:
        """Return these facts and `condition`. Unless `exact`, it says less than is true."""
        key = condition.key() if exact else "?" + condition.key()
        found = self._extensions.get(key)
        if found is None:
            conditions = [*self.conditions, condition]
            found = Facts(self.model, self.solver, conditions, self.exact and exact)
            self._extensions[key] = found
        return found

    def inside(self, op: Op, region: int) -> Facts:
        """Return the facts in a region of `op`, given that these hold at `op`."""
        try:
            if op.has(BRANCHING):
                condition = self.condition_of(op)
                return self.assuming(condition.negated() if region else condition)
            loop = op.loop()
            if loop is not None:
                return self._in_loop(loop)
            if op.definition.forwarded is not None:
                return self
        except LimitError:
            pass  # Composed with its operands, it nests too deeply to be modelled.
        return self.assuming(TRUE, False)

    def condition_of(self, guard: Op) -> Condition:
        """Return the condition under which a guard takes its first branch or value."""
        tested = guard.condition()
        if tested is None:
            return self.model.truth_of(guard.operands[0])
        return conjunction(self.model.constraints(tested))

    def _in_loop(self, loop: LoopRoles) -> Facts:
        """A step must be positive, so even an unknown one keeps its variable within bounds."""
        model, parts, exact = self.model, list[Condition](), True
        for axis, value in enumerate(loop.variables):
            if not loop.is_unsigned:
                variable = model.expr_of(value)
                starts, ends = model.results(loop.lower[axis]), model.results(loop.upper[axis])
                step = model.step_of(loop, axis)
            elif width_of(value.type):
                operands = [value, *loop.lower[0].operands, *loop.upper[0].operands, loop.steps[0]]
                variable, start, end, step = [
                    model.unsigned_expr_of(v) for v in operands if isinstance(v, Value)
                ]
                starts, ends = [start], [end]
            else:
                return self.assuming(TRUE, False)
            if step.atoms or step.constant > 0:
                parts.append(iterations(variable, starts, ends, 0 if step.atoms else step.constant))
            exact = exact and not step.atoms and step.constant > 0
        return self.assuming(all_of(parts), exact)

    def point_where(self, condition: Condition) -> Point | None:
        """Return a point where the facts and `condition` hold. Callers must not change it."""
        key = condition.key()
        if key in self._answers:
            return self._answers[key]
        point = self.solver.find_point(self.model.with_axioms([*self.conditions, condition]))
        self._answers[key] = point
        return point

    def implies(self, condition: Condition) -> bool:
        """Return whether `condition` holds wherever the facts do."""
        return self.excludes(condition.negated())

    def excludes(self, condition: Condition) -> bool:
        """Return whether `condition` fails wherever the facts hold."""
        answer = self._box().excludes(condition, not self.model.has_axioms())
        return self.point_where(condition) is None if answer is None else answer

    def _box(self) -> Corners:
        if self._corners is None:
            self._corners = Corners({}, {}, []).narrowed(self.conditions)
        return self._corners

    def leaves_open(self, condition: Condition) -> bool:
        """Return whether the facts allow `condition` both to hold and to fail."""
        return not self.excludes(condition) and not self.implies(condition)

    def extent(self, expr: Expr, condition: Condition = TRUE) -> tuple[int | None, int | None]:
        """Return the least and the greatest value of `expr` where `condition` holds too.

        An end is None if there is no bound there, or if `condition` never holds.
        """
        box, ends = self._box().narrowed([condition]), list[int | None]()
        for sign in (-1, 1):
            most = None if self.model.has_axioms() else box.maximum(expr.scaled(sign))
            if most is None and (start := self.point_where(condition)) is not None:
                conditions = self.model.with_axioms([*self.conditions, condition])
                least = least_value(conditions, expr.scaled(-sign), start.copy(), self.solver)
                most = None if least is None else -least
            ends.append(None if most is None else sign * most)
        return ends[0], ends[1]

    def deciding(self, bounds: list[Expr], sign: int) -> list[Expr]:
        """Return the bounds that matter to their maximum (`sign` 1) or their minimum (-1).

        Of bounds that make each other needless, the later ones are kept.
        """
        kept = list(dict.fromkeys(bounds))
        for bound in kept.copy():
            others = [other for other in kept if other is not bound]
            wins: list[Condition] = [
                less_than(each.scaled(sign), bound.scaled(sign)) for each in others
            ]
            if others and self.excludes(all_of(wins)):
                kept = others
        return kept

    def at(self, op: Op) -> Facts:
        """Return the facts at `op`, given that these hold at the top of its function."""
        facts = self
        for owner, region in enclosing(op):
            facts = facts.inside(owner, region)
        return facts


def iterations(variable: Expr, starts: list[Expr], ends: list[Expr], step: int) -> Condition:
    """Return the condition that a loop's variable meets. A `step` of 0 is an unknown one."""
    parts: list[Condition] = [at_least(variable, start) for start in starts]
    parts += [less_than(variable, end) for end in ends]
    if step > 1:
        parts.append(any_of([_steps_from(start, starts, variable, step) for start in starts]))
    return all_of(parts)


def _steps_from(start: Expr, starts: list[Expr], variable: Expr, step: int) -> Condition:
    """Return that `start` is the largest start, and `variable` a whole number of steps from it."""
    largest: list[Condition] = [at_least(start, other) for other in starts if other is not start]
    return all_of([*largest, Constraint(combine(MOD, variable.minus(start), constant(step)), True)])
