"""Whether a loop would do nothing at all where some facts hold."""

from __future__ import annotations

from polyir.affine.conditions import TRUE
from polyir.analysis.values.facts import Facts
from polyir.dialects.affine.build import carried_operands
from polyir.ir.core import MAY_DIVERGE, NO_EFFECTS, READ, SELECT, Block, Op, Value


def is_idle(loop: Op, inside: Facts) -> bool:
    """Whether each iteration that meets `inside` has no effect, and hands on what it was given."""
    return _Search().loop_is_idle(loop, inside)


class _Search:
    def __init__(self) -> None:
        self._same_as: dict[Value, Value] = {}

    def _origins(self, values: tuple[Value, ...]) -> list[Value]:
        return [self._same_as.get(value, value) for value in values]

    def loop_is_idle(self, loop: Op, inside: Facts) -> bool:
        body, carried = loop.regions[0].blocks[0], carried_operands(loop)
        if len(carried) != len(loop.results):
            return False
        if not inside.excludes(TRUE):
            arguments = body.arguments[len(body.arguments) - len(carried) :]
            if not self._block_is_idle(body, inside) or self._origins(body.yielded()) != arguments:
                return False
        self._same_as.update(zip(loop.results, self._origins(carried), strict=True))
        return True

    def _block_is_idle(self, block: Block, facts: Facts) -> bool:
        op = block.first
        while op is not None and self._op_is_idle(op, facts):
            op = op.next
        return op is None

    def _op_is_idle(self, op: Op, facts: Facts) -> bool:
        definition = op.definition
        if definition.effects is not None:
            return all(effect.kind == READ for effect in definition.effects(op))
        if not op.has(NO_EFFECTS) or op.has(MAY_DIVERGE):
            return False
        if definition.ranges is not None:
            return self.loop_is_idle(op, facts.inside(op, 0))
        if definition.condition is None:
            return not op.regions
        condition = facts.condition_of(op)
        sides = [
            k for k, each in enumerate((condition, condition.negated())) if not facts.excludes(each)
        ]
        for side in sides:
            branch = op.body(side)
            if branch is not None and not self._block_is_idle(branch, facts.inside(op, side)):
                return False
            if len(sides) == 1 and op.results:
                given = (
                    op.operands[side - 2 :][:1] if op.has(SELECT) else op.blocks()[side].yielded()
                )
                self._same_as.update(zip(op.results, self._origins(given), strict=True))
        return True
