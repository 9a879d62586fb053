"""Replaces each loop that runs exactly once by its body."""

from __future__ import annotations

from polyir.analysis.values.loop_view import is_affine_loop, loops_of
from polyir.dialects.directives.loops import AttributeRole, Directives, attributes_in_role
from polyir.ir.core import Op, describe_op
from polyir.ir.nesting import own_ops
from polyir.ir.traits import OPAQUE_OP
from polyir.simplify.context import PassContext
from polyir.simplify.fold.regions import is_transparent, pending_step
from polyir.support.errors import LimitError, UndecidedError
from polyir.transform.dissolving import dissolve, obstacle, only_trip
from polyir.transform.loop_attributes import LoopAttributes


def dissolve_single_trips(scope: Op, context: PassContext) -> None:
    """Dissolve the loops of one trip, but none whose directive would be lost with it."""
    ops = own_ops(scope)
    # All are decided first, since each change makes the facts start afresh.
    loops = [op for op in ops if op.definition.loop is not None and is_transparent(op)]
    trips = [(op, _only_trip(op, context)) for op in loops]
    if all(starts is None for _, starts in trips):
        return
    keeper = _Keeper(scope, ops, context)
    for op, starts in trips:
        if starts is None:
            continue
        reason = keeper.reason(op) or obstacle(op)
        if reason:
            context.missed(op, f"kept, although it runs once: {reason}")
        else:
            dissolve(context.rewriter, op, starts)
            context.rewrote(op, "replaced by its body: it runs once")


def _only_trip(op: Op, context: PassContext) -> list[int] | None:
    roles = op.loop()
    if roles is None or len(roles.inits) != len(op.results):
        return None  # It is a reduction, or it builds an array.
    if roles.is_parallel and not is_affine_loop(op):
        return None
    context.work_on(op)
    try:
        starts = [only_trip(loop) for loop in loops_of(op, context.facts.at(op))]
    except (UndecidedError, LimitError):
        return None
    return None if None in starts else [start or 0 for start in starts]


class _Keeper:
    """Tells what would be lost with a loop. Names, estimates and claims simply go."""

    def __init__(self, scope: Op, ops: list[Op], context: PassContext) -> None:
        self._attributes = LoopAttributes(scope, context.rewriter)
        self._step, self._mentions = pending_step(ops), _mentions_in(ops)

    def reason(self, loop: Op) -> str:
        """Return why `loop` must stay, or nothing."""
        if objection := self._attributes.objection(loop):
            return f"it {objection}"
        if self._step is not None:
            return f"{describe_op(self._step)} is yet to be applied"
        directives, owner = self._attributes.directives, loop.parent_op()
        if directives.of(loop)._replace(unroll=None) != Directives():
            return "its directive would be lost"
        if owner is not None and directives.of(owner).dataflow:
            return "it is a process of a dataflow region"
        for name in attributes_in_role(loop, AttributeRole.NAME, AttributeRole.NEST_NAME).values():
            if user := self._mentions.get(str(name.value)):
                return f"{describe_op(user)} may name it"
        if pragma := next(filter(_may_be_directive, loop.entry().statements()), None):
            return f"{describe_op(pragma)} may be a directive for it"
        return ""


def _mentions_in(ops: list[Op]) -> dict[str, Op]:
    """Return the strings by which ops such as schedule handles may refer to loops."""
    found: dict[str, Op] = {}
    for op in ops:
        if op.has(OPAQUE_OP):
            texts = [op.source.text[start:end] for start, end in op.own_spans()]
            found.update({word: op for text in texts for word in text.split('"')[1::2]})
        elif not op.regions and op.definition.effects is None:
            found.update({a.value: op for a in op.attributes.values() if type(a.value) is str})
    return found


def _may_be_directive(op: Op) -> bool:
    is_bare = not (op.results or op.regions or any(v.type.shape is not None for v in op.operands))
    return is_bare and op.has(OPAQUE_OP)
