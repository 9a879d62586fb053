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
from polyir.affine.solve.solver import Point, Solver
from polyir.analysis.values.integer_model import IntegerModel
from polyir.analysis.values.variables import width_of
from polyir.dialects.scf.ops import counted_loops
from polyir.ir.core import BRANCHING, SELECT, Op, Range, Value
from polyir.support.errors import LimitError


def is_guard(op: Op) -> bool:
    """Whether one condition picks its branch or its value. A select by a mask is no guard."""
    if not op.has(BRANCHING | SELECT):
        return False
    return op.definition.condition is not None or op.operands[0].type.shape is None


class Facts:
    """Immutable, and shared by all the places where the same things hold.

    A question that the solver cannot answer raises UndecidedError.
    """

    __slots__ = ("_answers", "_extensions", "conditions", "exact", "model", "solver")

    def __init__(
        self, model: IntegerModel, solver: Solver, conditions: list[Condition], exact: bool
    ) -> None:
        self.model = model
        self.solver = solver
        self.conditions = conditions
        self.exact = exact
        self._answers: dict[str, Point | None] = {}
        self._extensions: dict[str, Facts] = {}

    def assuming(self, condition: Condition, exact: bool = True) -> Facts:
        key = condition.key() if exact else "?" + condition.key()
        found = self._extensions.get(key)
        if found is None:
            conditions = [*self.conditions, condition]
            found = Facts(self.model, self.solver, conditions, self.exact and exact)
            self._extensions[key] = found
        return found

    def inside(self, op: Op, region: int) -> Facts:
        """The facts in a region of `op`, given that these hold at `op`."""
        definition = op.definition
        try:
            if op.has(BRANCHING):
                condition = self.condition_of(op)
                return self.assuming(condition.negated() if region else condition)
            if definition.ranges is not None:
                return self.assuming(all_of([self.within(r) for r in definition.ranges(op)]))
            if definition.forwarded is not None:
                return self
            facts, unsigned = self, "unsignedCmp" in op.attributes
            for counter, lower, upper, step in counted_loops(op):
                facts = facts._counting((counter, lower, upper, step), unsigned)
            if facts is not self:
                return facts
        except LimitError:
            pass  # composed with its operands, it nests too deeply to be modelled
        return self.assuming(TRUE, False)

    def condition_of(self, guard: Op) -> Condition:
        if guard.definition.condition is None:
            return self.model.truth_of(guard.operands[0])
        return conjunction(self.model.constraints(guard.definition.condition(guard)))

    def _counting(self, loop: tuple[Value, ...], unsigned: bool) -> Facts:
        """A step must be positive, so even an unknown one keeps the counter within bounds."""
        if unsigned and not all(width_of(value.type) for value in loop):
            return self.assuming(TRUE, False)
        model = self.model
        counter, start, end, step = [
            model.unsigned_expr_of(value) if unsigned else model.expr_of(value) for value in loop
        ]
        if not step.atoms and step.constant <= 0:
            return self.assuming(TRUE, False)
        parts: list[Condition] = [at_least(counter, start), less_than(counter, end)]
        if not step.atoms and step.constant > 1:
            parts.append(_steps_from(start, [], counter, step.constant))
        return self.assuming(all_of(parts), not step.atoms)

    def within(self, loop: Range) -> Condition:
        counter, starts = self.model.expr_of(loop.counter), self.model.results(loop.lower)
        parts: list[Condition] = [at_least(counter, start) for start in starts]
        parts += [less_than(counter, end) for end in self.model.results(loop.upper)]
        if loop.step > 1:
            parts.append(any_of([_steps_from(s, starts, counter, loop.step) for s in starts]))
        return all_of(parts)

    def point_where(self, condition: Condition) -> Point | None:
        """A point at which the facts and `condition` hold. Callers must not change it."""
        key = condition.key()
        if key in self._answers:
            return self._answers[key]
        point = self.solver.find_point(self.model.with_axioms([*self.conditions, condition]))
        self._answers[key] = point
        return point

    def implies(self, condition: Condition) -> bool:
        return self.point_where(condition.negated()) is None

    def excludes(self, condition: Condition) -> bool:
        return self.point_where(condition) is None


def _steps_from(start: Expr, starts: list[Expr], counter: Expr, step: int) -> Condition:
    """`start` is the largest of `starts`, and `counter` is a whole number of steps from it."""
    largest: list[Condition] = [at_least(start, other) for other in starts if other is not start]
    return all_of([*largest, Constraint(combine(MOD, counter.minus(start), constant(step)), True)])
