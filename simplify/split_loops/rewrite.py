"""`split-loops`: restructures loops until the guards in them are decided.

It takes the innermost loop whose guards run most often, and carries out one plan for it: one that
copies nothing if there is any, or else the outermost that fits the budget. Then it simplifies the
pieces and queues their loops. Iterations keep their order.
"""

from __future__ import annotations

import heapq
import math

from polyir.affine.conditions import conjunction
from polyir.affine.notation.mlir import write_expr
from polyir.analysis.values.affine_rules import feeds_affine_operand, is_top_level
from polyir.analysis.values.facts import Facts
from polyir.analysis.values.loop_view import (
    Level,
    enclosing,
    facts_at,
    is_affine_loop,
    is_boundary,
    levels_to,
)
from polyir.analysis.values.to_affine_map import atoms_of, is_spellable
from polyir.dialects.affine.loops import AFFINE_FOR
from polyir.ir import edit
from polyir.ir.building import uncopyable_part
from polyir.ir.core import UNKNOWN_OP, Op, line_of
from polyir.simplify.context import PassContext, is_scope, line_count
from polyir.simplify.remark_text import describe_condition, describe_op
from polyir.simplify.simplify_if.respelling import Composer
from polyir.simplify.simplify_if.rewrite import simplify_between
from polyir.simplify.split_loops.plans import (
    MAX_UNROLLING,
    Action,
    Plan,
    is_open,
    plans_for,
    priority,
)
from polyir.support.errors import LimitError, UndecidedError
from polyir.transform import splitting as surgery
from polyir.transform.loop_attributes import LoopNames, is_pipelined, unruled_attribute

_WRAPPING = 5  # the lines of a new guard or loop, with what it yields
_MAX_PLANS = 32  # of one loop's, so that the time stays linear in the number of its guards


def split_loops(scope: Op, context: PassContext) -> None:
    _Splitter(scope, context).run()


class _Splitter:
    def __init__(self, scope: Op, context: PassContext) -> None:
        self._scope, self._context = scope, context
        model = Composer()
        self._top = Facts(model, context.solver, context.assumed(scope, model), True)
        self._names = LoopNames(scope)
        self._queue: list[tuple[int, int, Op]] = []
        self._tickets: dict[Op, int] = {}  # a loop's latest entry in the queue
        self._issued = 0
        self._too_large: set[Op] = set()
        self._room = self._most_steps = 0.0

    def run(self) -> None:
        context = self._context
        self._enqueue([op for block in self._scope.blocks() for op in block.ops()])
        if self._queue:
            size = line_count([self._scope])
            original = context.original_sizes.get(self._scope, size)
            self._room = original * context.options.max_growth - size
            self._most_steps = original * min(context.options.max_growth, 1000)  # ends any cycle
        while self._queue and context.split_steps.get(self._scope, 0) < self._most_steps:
            _, ticket, loop = heapq.heappop(self._queue)
            if not loop.erased and self._tickets[loop] == ticket and loop not in context.undecided:
                context.solver.restart_clock()
                try:
                    self._improve(loop)
                except (UndecidedError, LimitError) as error:
                    context.give_up(loop, error)

    def _enqueue(self, ops: list[Op]) -> None:
        pending = ops[::-1]
        while pending:
            op = pending.pop()
            if not is_scope(op):
                pending += [
                    inner for block in op.blocks() for inner in block.ops() if inner.regions
                ][::-1]
            guards = _guards_directly_in(op) if is_affine_loop(op) else []
            if guards:
                self._context.solver.restart_clock()
                try:
                    weight = math.prod([level.usual_trips() for level in levels_to(op, self._top)])
                except (UndecidedError, LimitError):
                    weight = 1
                self._issued = self._tickets[op] = self._issued + 1
                heapq.heappush(self._queue, (-weight, self._issued, op))

    def _improve(self, loop: Op) -> None:
        levels, context = levels_to(loop, self._top), self._context
        wanted: dict[Plan, Op] = {}
        for guard in _guards_directly_in(loop):
            assert guard.definition.condition is not None
            context.solver.restart_clock()
            facts = facts_at(guard, self._top)
            constraints = facts.model.constraints(guard.definition.condition(guard))
            if guard not in context.undecided and is_open(conjunction(constraints), facts):
                opened = [c for c in constraints if is_open(c, facts) and is_spellable([c.expr])]
                plans = plans_for(opened, facts, levels)
                wanted.update({plan: guard for plan in plans if plan not in wanted})
                if not plans and context.explain:
                    context.note_miss(guard, "kept: no split of the loops around it decides it")
        context.solver.restart_clock()
        plans = sorted(wanted, key=lambda plan: priority(plan, levels))[:_MAX_PLANS]
        copies = {plan: _copies(plan, levels[plan.depth]) for plan in plans}
        for plan in sorted(plans, key=lambda plan: copies[plan] > 0):
            level = levels[plan.depth]
            objection = self._objection(plan, level, copies[plan])
            if not objection:
                self._carry_out(plan, level)
                return
            if context.explain:
                context.note_miss(
                    wanted[plan], f"kept: the loop on line {line_of(level.op)} {objection}"
                )

    def _objection(self, plan: Plan, level: Level, copies: int) -> str:
        loop, options = level.op, self._context.options
        nest = [loop, *[op for op, _ in enclosing(loop)]]
        if not options.split_pipelined and any(
            is_pipelined(op) for op in nest if is_affine_loop(op)
        ):
            return "is under a pipeline or flatten directive; pass --split-pipelined to split it"
        if unruled_attribute(loop):
            return f"has the attribute '{unruled_attribute(loop)}', whose meaning is unknown"
        if not is_spellable(level.lower + level.upper):
            return "has a bound that is not affine"
        if loop.results and loop.definition is not AFFINE_FOR:
            is_outermost = level.bounds.counter is loop.regions[0].blocks[0].arguments[0]
            if plan.action is not Action.VERSION or not is_outermost:
                return "is a parallel reduction, whose order could change"
        if plan.action is Action.VERSION and not self._would_last(plan, loop):
            return "would need a division whose dividend may be negative"
        for result in loop.results:
            if not is_top_level(result) and feeds_affine_operand(result, result.users(), False):
                return f"gives {result.name}, which would no longer be a valid affine symbol"
        if plan.action is Action.STRIP:
            carried = loop.regions[0].blocks[0].arguments[1:] if loop.results else []
            if any(feeds_affine_operand(value, value.users(), False) for value in carried):
                return "carries an affine operand"
        if not self._has_room(plan, loop, copies):
            return "would grow beyond --max-growth"
        unique = uncopyable_part(loop) if copies else None
        return "" if unique is None else f"holds {describe_op(unique)}, which cannot be copied"

    def _would_last(self, plan: Plan, loop: Op) -> bool:
        """simplify-if sees through more than bounds may be made of, and could undo a version."""
        facts, condition = facts_at(loop, self._context.facts), conjunction(list(plan.constraints))
        values = self._top.model.values
        meanings = {key: facts.model.expr_of(values[key]) for key in condition.variables()}
        return is_open(condition.substitute(meanings), facts)

    def _has_room(self, plan: Plan, loop: Op, copies: int) -> bool:
        if copies and (
            loop in self._too_large or copies * line_count([loop]) + _WRAPPING > self._room
        ):
            self._too_large.update([loop] if copies == 1 else [])
            return False
        return plan.action is not Action.VERSION or self._room >= _WRAPPING

    def _carry_out(self, plan: Plan, level: Level) -> None:
        """Two markers keep track of the pieces, whatever becomes of them."""
        loop, block, context = level.op, level.op.parent, self._context
        assert block is not None
        message = _describe(plan, level) if context.explain else ""
        facts, size = facts_at(loop, context.facts), line_count([loop])
        start, end = Op(UNKNOWN_OP, "start"), Op(UNKNOWN_OP, "end")
        block.link(start, loop)
        block.link(end, loop.next)
        done, explains = context.rewrites[context.pass_name], context.explain
        try:
            self._restructure(plan, level)
            context.explain = False
            simplify_between(block, start, end, facts, context)
            pieces = _between(start, end)
        finally:
            context.explain = explains
            edit.erase(start)
            edit.erase(end)
        context.rewrites[context.pass_name] = done + 1
        context.split_steps[self._scope] = context.split_steps.get(self._scope, 0) + 1
        if explains:
            context.note_rewrite(loop, message)
        self._room -= line_count(pieces) - size
        self._enqueue(pieces)

    def _restructure(self, plan: Plan, level: Level) -> None:
        loop, parts = level.op, list[Op]()
        if (
            len(loop.regions[0].blocks[0].arguments) > 1
            and loop.definition is not AFFINE_FOR
            and not loop.results
        ):
            surgery.separate(loop)
        elif plan.action is Action.SPLIT:
            parts = surgery.split(level, plan.point, self._names)
        elif plan.action is Action.VERSION:
            surgery.version(level, list(plan.constraints), self._names)
        elif plan.action is Action.STRIP:
            surgery.strip_mine(level, plan.period)
        else:
            surgery.rebound(loop, level, [plan.point], level.upper, plan.period)
        self._forget_expressions()
        for part in parts:
            if surgery.dissolve_if_single(levels_to(part, self._top)[-1]):
                self._forget_expressions()

    def _forget_expressions(self) -> None:
        self._top.model.forget_expressions()
        self._context.facts.model.forget_expressions()


def _between(start: Op, end: Op) -> list[Op]:
    found, op = list[Op](), start.next
    while op is not None and op is not end:
        found.append(op)
        op = op.next
    return found


def _guards_directly_in(loop: Op) -> list[Op]:
    """Those that no other affine loop stands around."""
    guards: list[Op] = []
    pending = loop.regions[0].blocks[0].ops()[::-1]
    while pending:
        op = pending.pop()
        if op.definition.condition is not None:
            guards.append(op)
        if op.regions and not is_affine_loop(op) and not is_boundary(op):
            pending += [inner for block in op.blocks() for inner in block.ops()][::-1]
    return guards


def _copies(plan: Plan, level: Level) -> int:
    """How many more copies of the loop it leads to."""
    if plan.action is Action.SPLIT:
        return int(all(surgery.live_parts(level, plan.point)))
    if plan.action is Action.VERSION:
        return int(all(surgery.live_versions(level, list(plan.constraints))))
    length = plan.period // level.step
    return 0 if plan.action is Action.RESTEP else length - 1 if length <= MAX_UNROLLING else 2


def _describe(plan: Plan, level: Level) -> str:
    model, counter = level.outside.model, level.bounds.counter.name
    if plan.action is Action.VERSION:
        return f"hoisted the test {describe_condition(conjunction(list(plan.constraints)), model)}"
    if plan.action is Action.STRIP:
        return f"{counter} now goes in runs of {plan.period}"
    names = {key: model.values[key].name for key in atoms_of([plan.point]) if key in model.values}
    point = write_expr(plan.point, names)
    if plan.action is Action.RESTEP:
        return f"{counter} now goes from {point} in steps of {plan.period}"
    verb = "split" if all(surgery.live_parts(level, plan.point)) else "bounded"
    return f"{verb} at {counter} = {point}"
