"""Whether a loop would do nothing at all where some facts hold."""

from __future__ import annotations

from polyir.affine.conditions import TRUE
from polyir.analysis.values.facts import Facts, given_by, is_guard
from polyir.analysis.values.loop_view import inits_of, iter_args_of
from polyir.ir.core import Block, Op, Value
from polyir.ir.traits import BRANCHING, LOAD, MAY_DIVERGE, NO_EFFECTS, SELECT, STORE
from polyir.ir.types import is_queue


def is_idle(loop: Op, inside: Facts) -> bool:
    """Return whether each iteration that meets `inside` only passes its `iter_args` on."""
    return _IdleSearch().loop_is_idle(loop, inside)


def _has_fixed_steps(op: Op, facts: Facts) -> bool:
    """Return whether `op` is a loop that ends, as its steps are positive constants."""
    roles = op.loop()
    steps = (
        [] if roles is None else [facts.model.step_of(roles, k) for k in range(len(roles.steps))]
    )
    return bool(steps) and all(not step.atoms and step.constant > 0 for step in steps)


class _IdleSearch:
    def __init__(self) -> None:
        self._same_as: dict[Value, Value] = {}

    def _origins(self, values: tuple[Value, ...]) -> list[Value]:
        return [self._same_as.get(value, value) for value in values]

    def loop_is_idle(self, loop: Op, inside: Facts) -> bool:
        """Return whether the loop is idle, and if so note what its results are."""
        body, carried = loop.entry(), inits_of(loop)
        if len(carried) != len(loop.results):
            return False
        if not inside.excludes(TRUE):
            if not self._block_is_idle(body, inside) or self._origins(
                body.yielded()
            ) != iter_args_of(loop):
                return False
        self._same_as.update(zip(loop.results, self._origins(carried), strict=True))
        return True

    def _block_is_idle(self, block: Block, facts: Facts) -> bool:
        op = block.first
        while op is not None and self._op_is_idle(op, facts):
            op = op.next
        return op is None

    def _op_is_idle(self, op: Op, facts: Facts) -> bool:
        if op.has(LOAD | STORE) and op.definition.effects is not None:
            return op.has(LOAD) and not is_queue(op.operands[0].type)
        definition, effects = op.definition, op.effects()
        if effects is not None:
            return all(effect.only_reads() for effect in effects)
        if not op.has(NO_EFFECTS) or (op.has(MAY_DIVERGE) and not _has_fixed_steps(op, facts)):
            return False
        if definition.loop is not None:
            return self.loop_is_idle(op, facts.inside(op, 0))
        if definition.condition is None and not op.has(BRANCHING | SELECT):
            return not op.regions
        if not is_guard(op):
            return True  # It selects by a mask.
        condition = facts.condition_of(op)
        sides = [] if facts.excludes(condition) else [0]
        if len(op.regions) != 2 or op.regions[1].blocks:  # Or else the other side does nothing.
            sides += [] if facts.implies(condition) else [1]
        for side in sides:
            branch = op.body(side)
            if branch is not None and not self._block_is_idle(branch, facts.inside(op, side)):
                return False
            if len(sides) == 1 and op.results:
                self._same_as.update(
                    zip(op.results, self._origins(given_by(op, side)), strict=True)
                )
        return True
