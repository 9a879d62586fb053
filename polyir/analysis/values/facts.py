"""What holds at an op: the bounds of the loops and the conditions of the guards around it.

So do the assertions before it, and the conditions of the branches that every path to it takes.

What cannot be modelled is left out. The facts that remain still prove things, but they are
then inexact: a point that meets them might never occur.
"""

from __future__ import annotations

from typing import Final

from polyir.affine.conditions import (
    FALSE,
    TRUE,
    Condition,
    Constraint,
    all_of,
    any_of,
    at_least,
    equal,
    less_than,
)
from polyir.affine.expr import MOD, ZERO, Expr, combine, constant
from polyir.affine.solve.extent import least_value
from polyir.affine.solve.solver import Point, Solver
from polyir.analysis.values.control_flow import (
    Arrival,
    arrivals_in,
    is_assertion,
    is_measurement,
    runs_in_order,
)
from polyir.analysis.values.corners import NOWHERE, Corners
from polyir.analysis.values.integer_model import IntegerModel, Reading
from polyir.analysis.values.variables import width_of
from polyir.ir.core import Block, Op, Region, Value
from polyir.ir.nesting import enclosing
from polyir.ir.traits import BRANCHING, MAY_TRAP, SELECT, TESTS, WHILE_LOOP
from polyir.support.errors import LimitError

# Only an op with one of these traits can add to the facts after it. A hot walk tests that first.
TELLING: Final = TESTS | MAY_TRAP
_MAX_CONDITIONS: Final = 64  # Further assertions and branches would slow every question.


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

    __slots__ = (
        "_answers", "_corners", "_extensions", "_wider", "conditions", "exact", "model", "solver",
    )  # fmt: skip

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
        self._wider: Corners | None = None  # This is the box of all but the last condition.

    def assuming(self, condition: Condition, exact: bool = True) -> Facts:
        """Return these facts and `condition`. Unless `exact`, it says less than is true."""
        key = condition.key() if exact else "?" + condition.key()
        found = self._extensions.get(key)
        if found is None:
            conditions = self.conditions + [condition]
            found = Facts(self.model, self.solver, conditions, self.exact and exact)
            found._wider = self._corners
            self._extensions[key] = found
        return found

    def inside(self, op: Op, region: int) -> Facts:
        """Return the facts in a region of `op`, given that these hold at `op`."""
        try:
            if op.has(BRANCHING):
                condition = self.condition_of(op)
                return self.assuming(condition.negated() if region else condition)
            if op.definition.loop is not None:
                reading = self.model.reading_of(op) or self._read_loop(op)
                return self.assuming(reading.condition, reading.is_exact)
            if op.definition.forwarded is not None:
                return self
        except LimitError:
            pass  # Composed with its operands, it nests too deeply to be modelled.
        test = op.entry().last if region == 1 and op.has(WHILE_LOOP) else None
        if test is not None and test.has(TESTS):
            return self._passing(test, True, op.regions[1].blocks[0].arguments, 1, False)
        return self.assuming(TRUE, False)

    def after(self, op: Op) -> Facts:
        """Return the facts after `op` in its block, given that these hold at `op`."""
        if not op.has(TELLING) or op.parent is None or not runs_in_order(op.parent.parent):
            return self
        if is_assertion(op):
            return self._passing(op, True, [], 1, True)
        if is_measurement(op) and len(self.conditions) < _MAX_CONDITIONS:
            size = self.model.expr_of(op.results[0])
            if size.atoms and not self.model.is_size(size) and self.model.is_composing():
                return self._adding(at_least(size, ZERO), True)
        return self

    def _adding(self, condition: Condition, exact: bool) -> Facts:
        if len(self.conditions) >= _MAX_CONDITIONS and exact:
            return self.assuming(TRUE, False) if self.exact else self
        is_known = condition == TRUE or condition in self.conditions
        return self if is_known and exact else self.assuming(condition, exact)

    def _passing(
        self, test: Op, outcome: bool, arguments: list[Value], first: int, exact: bool
    ) -> Facts:
        """Add the outcome of a test that passes its operands, from `first` on, as `arguments`."""
        model, tested = self.model, test.operands[0]
        if not model.is_composing():
            return self if exact else self.assuming(TRUE, False)
        try:
            truth = model.truth_of(tested)
            parts = [truth if outcome else truth.negated()]
            for index, argument in enumerate(arguments):
                value = test.operands[first + index]
                # Poison may be passed on, but a comparison that was branched on had none.
                is_compared = tested.op is not None and not tested.op.has(SELECT)
                is_compared = is_compared and value in model.inputs(tested)
                if width_of(value.type) and (is_compared or model.poison(value) == FALSE):
                    parts.append(equal(model.expr_of(argument), model.expr_of(value)))
            return self._adding(all_of(parts), exact)
        except LimitError:
            return self.assuming(TRUE, False)

    def in_blocks(self, region: Region) -> list[tuple[Block, Facts]]:
        """Return each block of a region with its facts, given that these hold in the first."""
        if len(region.blocks) < 2 or not runs_in_order(region):
            return [(block, self) for block in region.blocks]
        starts, ends = {region.blocks[0]: self}, dict[Block, Facts]()
        for block, arrival in arrivals_in(region).items():
            if arrival.dominator not in ends:
                ends[arrival.dominator] = starts[arrival.dominator].before(arrival.dominator.last)
            starts[block] = ends[arrival.dominator]._arriving(arrival)
        return [(block, starts.get(block, self)) for block in region.blocks]

    def _arriving(self, arrival: Arrival) -> Facts:
        branch = arrival.branch
        if branch is None:
            return self
        skipped = len(branch.successors[0].arguments) if arrival.side else 0
        arguments = [] if arrival.is_reentered else arrival.block.arguments
        return self._passing(branch, not arrival.side, arguments, 1 + skipped, True)

    def before(self, op: Op | None) -> Facts:
        """Return the facts at `op`, given that these hold at the start of its block."""
        facts = self
        for step in [] if op is None else self.model.flow.steps_before(op):
            facts = facts.after(step)
        return facts

    def within_region(self, op: Op) -> Facts:
        """Return the facts at `op`, given that these hold at the start of its region."""
        facts, block = self, op.parent
        if block is None or not runs_in_order(block.parent):
            return self
        if block is not block.parent.blocks[0]:
            for arrival in self.model.flow.path_to(block):
                facts = facts.before(arrival.dominator.last)._arriving(arrival)
        return facts.before(op)

    def condition_of(self, guard: Op) -> Condition:
        """Return the condition under which a guard takes its first branch or value."""
        if guard.definition.condition is None:
            return self.model.truth_of(guard.operands[0])
        return self.model.guard_reading(guard).condition

    def _read_loop(self, op: Op) -> Reading:
        """A step must be positive, so even an unknown one keeps its variable within bounds."""
        model, loop, exact = self.model, op.loop(), True
        assert loop is not None
        parts: list[Condition] = []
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
                return Reading(op, TRUE, False)
            if step.atoms or step.constant > 0:
                parts.append(iterations(variable, starts, ends, 0 if step.atoms else step.constant))
            exact = exact and not step.atoms and step.constant > 0
        return model.keep_reading(op, Reading(op, all_of(parts), exact))

    def point_where(self, condition: Condition) -> Point | None:
        """Return a point where the facts and `condition` hold. Callers must not change it."""
        key = condition.key()
        if key in self._answers:
            return self._answers[key]
        point = self.solver.find_point(self.model.with_axioms([*self.conditions, condition]))
        self._answers[key] = point
        return point

    def any_point_where(self, condition: Condition) -> Point | None:
        """Return a point as `point_where` does, but sooner, and not one that suits a message."""
        point = None if self.model.has_axioms() else self.box().point_where(condition)
        return self.point_where(condition) if point is None else None if point is NOWHERE else point

    def implies(self, condition: Condition) -> bool:
        """Return whether `condition` holds wherever the facts do."""
        answer = self.box().implies(condition, not self.model.has_axioms())
        return self.excludes(condition.negated()) if answer is None else answer

    def excludes(self, condition: Condition) -> bool:
        """Return whether `condition` fails wherever the facts hold."""
        answer = self.box().excludes(condition, not self.model.has_axioms())
        return self.point_where(condition) is None if answer is None else answer

    def box(self) -> Corners:
        """Return the box of the conditions. Callers must not narrow it in place."""
        box = self._corners
        if box is None:
            box = self._corners = Corners(self._wider)
            for condition in self.conditions if self._wider is None else self.conditions[-1:]:
                box.add(condition)
        return box

    def leaves_open(self, condition: Condition) -> bool:
        """Return whether the facts allow `condition` both to hold and to fail."""
        return not self.excludes(condition) and not self.implies(condition)

    def extent(self, expr: Expr, condition: Condition = TRUE) -> tuple[int | None, int | None]:
        """Return the least and the greatest value of `expr` where `condition` holds too.

        An end is None if there is no bound there, or if `condition` never holds.
        """
        box, ends = self.box().narrowed(condition), list[int | None]()
        for sign in (-1, 1):
            most = None if self.model.has_axioms() else box.maximum(expr.scaled(sign))
            if most is None and (start := self.point_where(condition)) is not None:
                conditions = self.model.with_axioms([*self.conditions, condition])
                least = least_value(conditions, expr.scaled(-sign), start.copy(), self.solver)
                most = None if least is None else -least
            ends.append(None if most is None else sign * most)
        return ends[0], ends[1]

    def range_of(self, expr: Expr) -> tuple[int | None, int | None]:
        """Return the extent of `expr`, given also the types and definitions of its variables."""
        return self.extent(expr, self.axioms_of(expr))

    def axioms_of(self, expr: Expr) -> Condition:
        """Return what the types and the definitions of the variables of `expr` say of them."""
        return all_of(self.model.with_axioms([Constraint(expr, False)])[1:])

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
        facts, path = self, enclosing(op)
        function = (path[0][0] if path else op).parent_op()
        follows_flow = function is not None and self.model.flow.matters_in(function)
        for owner, region in path:
            facts = (facts.within_region(owner) if follows_flow else facts).inside(owner, region)
        return facts.within_region(op) if follows_flow else facts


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
