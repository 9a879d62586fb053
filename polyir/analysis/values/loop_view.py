"""The loop view: one induction variable of an `affine` or `scf` loop, with bounds as expressions.

Analyses, passes and schedule steps all see loops in this way. Which model the expressions belong
to is up to the facts that a view is made from.
"""

from __future__ import annotations

import re

from polyir.affine.conditions import Condition, Constraint, all_of, at_least, less_than
from polyir.affine.expr import Expr
from polyir.analysis.values.facts import Facts, iterations
from polyir.dialects.directives.loops import given_name
from polyir.ir.core import Application, Op, Value
from polyir.ir.nesting import enclosing
from polyir.ir.traits import AFFINE_OPERANDS, AFFINE_SCOPE, ISOLATED, OPAQUE_OP, WHILE_LOOP

_UNKNOWN_TRIPS = 64


class Loop:
    """A variable that runs from the largest of `lower` to below the smallest of `upper`.

    `value` is the induction variable, `variable` its expression and `key` that one's name. `step`
    is 0 unless it is a positive constant. `outside` are the facts before the loop starts, and
    `around` are the loops from the outermost to this one. A rewrite may also make a view of a loop
    that it has yet to build; then `op` is the loop that it comes from.
    """

    def __init__(
        self, op: Op, value: Value, lower: list[Expr], upper: list[Expr], step: int, outside: Facts
    ) -> None:
        self.op, self.value, self.outside = op, value, outside
        self.lower, self.upper, self.step = lower, upper, step
        self.variable = outside.model.expr_of(value)
        self.key = self.variable.atoms[0].key
        self.around: tuple[Loop, ...] = (self,)
        self.known_inside: Facts | None = None
        self.maps: list[Application] = []  # A loop that exists spells its two bounds with these.

    @property
    def name(self) -> str:
        """Its `loop_name`, or else the name of its induction variable."""
        return given_name(self.op) or user_name(self.value.name)

    @property
    def inside(self) -> Facts:
        """The facts in its body."""
        self.known_inside = self.known_inside or self.outside.assuming(self.condition())
        return self.known_inside

    def condition(self) -> Condition:
        """Return the condition that the induction variable meets."""
        return iterations(self.variable, self.lower, self.upper, self.step)

    def limits(self, at: Expr | None = None) -> list[Constraint]:
        """Return the constraints that the bounds put on the induction variable, or on `at`."""
        at = at or self.variable
        return [at_least(at, start) for start in self.lower] + [
            less_than(at, end) for end in self.upper
        ]

    def runs(self) -> Condition:
        """Return the condition under which it has an iteration."""
        return all_of([less_than(start, end) for start in self.lower for end in self.upper])

    def with_bounds(self, lower: list[Expr], upper: list[Expr], step: int) -> Loop:
        """Return a view with the same induction variable, and other bounds."""
        return Loop(self.op, self.value, lower, upper, step, self.outside)

    def fixed_trips(self) -> int | None:
        """Return its trip count, if its one end lies a constant distance from its one start."""
        length = self.upper[0].minus(self.lower[0])
        if length.atoms or len(self.lower) + len(self.upper) > 2 or not self.step:
            return None
        return max(-(-length.constant // self.step), 0)

    def usual_trips(self) -> int:
        """Return an estimate of its trip count, which is at least 1."""
        lengths = [end.minus(start) for start in self.lower for end in self.upper]
        known = [length.constant for length in lengths if not length.atoms]
        if not known:
            low, high = self.inside.extent(self.variable.minus(self.lower[0]))
            known = [_UNKNOWN_TRIPS * self.step if low is None or high is None else high // 2 + 1]
        return max(-(-min(known) // self.step), 1)


def loops_of(op: Op, facts: Facts, around: tuple[Loop, ...] = ()) -> list[Loop]:
    """Return a view for each induction variable of `op`, which stands under `facts` in `around`."""
    roles, model, found = op.loop(), facts.model, list[Loop]()
    if roles is None:
        return []
    for axis, value in enumerate(roles.variables):
        model.expr_of(value)  # Variables are numbered from the outside in, which orders terms.
        lower, upper = model.results(roles.lower[axis]), model.results(roles.upper[axis])
        step = model.step_of(roles, axis)
        known = 0 if step.atoms or roles.is_unsigned else max(step.constant, 0)
        found.append(Loop(op, value, lower, upper, known, found[-1].inside if found else facts))
        found[-1].maps = [roles.lower[axis], roles.upper[axis]]
        around = found[-1].around = (*around, found[-1])
    return found


def affine_loops_to(op: Op, top: Facts) -> tuple[Loop, ...]:
    """Return the views of an affine loop and of those around it, as far out as a boundary."""
    around, facts = tuple[Loop, ...](), top
    for owner, region in [*enclosing(op), (op, 0)]:
        if is_affine_loop(owner):
            loops = loops_of(owner, facts, around)
            if len(loops) == 1 and loops[0].step:  # The model may have its condition already.
                loops[0].known_inside = facts.inside(owner, 0)
            for loop in loops:
                around, facts = loop.around, loop.inside
        else:
            facts = facts.inside(owner, region)
            around = () if is_boundary(owner) else around
    return around


def is_affine_loop(op: Op) -> bool:
    """Return whether `op` is an `affine.for` or an `affine.parallel`."""
    return op.definition.loop is not None and op.has(AFFINE_OPERANDS)


def is_affine_for(op: Op) -> bool:
    """Return whether `op` is an affine loop whose iterations run in order."""
    roles = op.loop() if op.has(AFFINE_OPERANDS) else None
    return roles is not None and not roles.is_parallel


def inner_loops(op: Op) -> list[Op]:
    """Return each `affine.for` that stands directly in the body of `op`."""
    return [each for each in op.entry().ops() if is_affine_for(each)]


def inits_of(op: Op) -> tuple[Value, ...]:
    """Return what a loop starts its `iter_args` with."""
    roles = op.loop()
    return () if roles is None else roles.inits


def iter_args_of(op: Op) -> list[Value]:
    """Return the block arguments that a loop carries from each iteration to the next."""
    return op.entry().arguments[1:] if inits_of(op) else []


def control_operands(op: Op) -> tuple[Value, ...]:
    """Return the values that an op needs, whichever of its results are used."""
    if op.has(WHILE_LOOP):
        return op.entry().yielded()[:1]
    return op.operands[: len(op.operands) - len(inits_of(op))]


def is_boundary(op: Op) -> bool:
    """Return whether loops outside `op` must be left alone for the sake of those within."""
    return op.has(ISOLATED | AFFINE_SCOPE | OPAQUE_OP)


def boundary_at(op: Op | None) -> Op | None:
    """Return `op` if it is a boundary, or else the nearest one around it."""
    while op is not None and not is_boundary(op):
        op = op.parent_op()
    return op


def loop_name(op: Op) -> str:
    """Return a loop's `loop_name`, or else the name of its first induction variable, if any."""
    roles = op.loop()
    return given_name(op) or (user_name(roles.variables[0].name) if roles else "")


def user_name(name: str) -> str:
    """Return `n` for `%n`, as a set would call it. A name such as `%0` stays."""
    text = re.sub(r"\W", "_", name.removeprefix("%"))
    is_reserved = text.lower() in ("and", "or", "not", "implies", "exists", "true", "false")
    return "%" + text if is_reserved or not text[:1].isidentifier() else text
