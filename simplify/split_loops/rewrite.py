"""`split-loops`: restructures loops until the guards in them are decided.

It takes the innermost loop whose guards run most often, and carries out one plan for it: one that
copies nothing if there is any, or else the outermost that fits the budget. Then it simplifies the
pieces and queues their loops. Iterations keep their order.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterator

from polyir.affine.conditions import Constraint, conjunction, less_than
from polyir.affine.notation.mlir import write_expr
from polyir.analysis.values.affine_rules import must_stay_symbol, symbol_at_risk
from polyir.analysis.values.integer_model import AffineModel, atoms_of
from polyir.analysis.values.loop_view import (
    Loop,
    is_affine_for,
    is_affine_loop,
    is_boundary,
    iter_args_of,
)
from polyir.analysis.values.to_affine_map import is_spellable
from polyir.ir.core import UNKNOWN_OP, Application, Op, describe_op, line_of
from polyir.ir.editing.cloning import uncopyable_part
from polyir.ir.nesting import enclosing, is_scope, line_count
from polyir.ir.symbols import mentioned_symbols
from polyir.simplify.context import PassContext
from polyir.simplify.remark_text import describe_condition
from polyir.simplify.simplify_if.rewrite import GuardSimplifier
from polyir.simplify.split_loops.plans import MAX_UNROLLING, Action, Plan, plans_for, priority
from polyir.support.errors import LimitError, UndecidedError
from polyir.transform import splitting
from polyir.transform.editor import LoopEditor
from polyir.transform.loop_attributes import LoopAttributes

_WRAPPING = 5  # A new guard or loop takes so many lines, with what it yields.
_MAX_PLANS = 32  # Trying no more keeps the time linear in the number of a loop's guards.


def split_loops(scope: Op, context: PassContext) -> None:
    """Split, version and strip-mine the affine loops of a function until its guards are decided."""
    _Splitter(scope, context).run()


class _Splitter:
    def __init__(self, scope: Op, context: PassContext) -> None:
        self._scope, self._context = scope, context
        self._editor = LoopEditor(scope, context.rewriter, context.top_facts(AffineModel()))
        self._simplifier = GuardSimplifier(context)
        self._queue: list[tuple[int, int, Op]] = []
        self._tickets: dict[Op, int] = {}  # Only a loop's latest entry in the queue counts.
        self._issued = 0
        self._too_large: set[Op] = set()
        self._room = self._most_steps = 0.0

    def run(self) -> None:
        context = self._context
        self._enqueue([op for block in self._scope.blocks() for op in block.ops()])
        if self._queue:
            size = line_count([self._scope])
            original = context.growth.lines
            self._room = original * context.options.max_growth - size
            self._most_steps = original * min(
                context.options.max_growth, 1000
            )  # It ends any cycle.
        while self._queue and context.growth.steps < self._most_steps:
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
                    weight = math.prod(
                        [each.usual_trips() for each in self._editor.view(op).around]
                    )
                except (UndecidedError, LimitError):
                    weight = 1
                self._issued = self._tickets[op] = self._issued + 1
                heapq.heappush(self._queue, (-weight, self._issued, op))

    def _improve(self, op: Op) -> None:
        loops, context = self._editor.view(op).around, self._context
        wanted: dict[Plan, Op] = {}
        for guard, tested in _guards_directly_in(op):
            context.solver.restart_clock()
            facts = self._editor.top.at(guard)
            constraints = facts.model.constraints(tested)
            if guard not in context.undecided and facts.leaves_open(conjunction(constraints)):
                opened = [c for c in constraints if facts.leaves_open(c) and is_spellable([c.expr])]
                plans = plans_for(opened, facts, loops)
                wanted.update({plan: guard for plan in plans if plan not in wanted})
                if not plans:
                    context.missed(guard, "kept: no split of the loops around it decides it")
        context.solver.restart_clock()
        plans = sorted(wanted, key=lambda plan: priority(plan, loops))[:_MAX_PLANS]
        for plan, copies in _without_copies_first(plans, loops):
            loop = loops[plan.depth]
            objection = self._objection(plan, loop, copies)
            if not objection:
                self._carry_out(plan, loop)
                return
            if context.explain:
                context.missed(
                    wanted[plan], f"kept: the loop on line {line_of(loop.op)} {objection}"
                )

    def _objection(self, plan: Plan, loop: Loop, copies: int) -> str:
        op, attributes = loop.op, self._editor.attributes
        nest = [each for each, _ in [(op, 0), *enclosing(op)] if is_affine_loop(each)]
        nest.append(self._scope)
        if not self._context.options.split_pipelined and any(map(attributes.is_pipelined, nest)):
            return "is under a pipeline or flatten directive; pass --split-pipelined to split it"
        if copies and not self._context.options.split_pipelined and self._holds_pipeline(op):
            return "holds a pipeline, which a split would copy; pass --split-pipelined to allow it"
        if attributes.objection(op):
            return attributes.objection(op)
        if not is_spellable(loop.lower + loop.upper):
            return "has a bound that is not affine"
        if op.results and not is_affine_for(op):
            if plan.action is not Action.VERSION or loop.value is not op.entry().arguments[0]:
                return "is a parallel reduction, whose order could change"
        if plan.action is Action.VERSION and not self._would_last(plan, op):
            return "would need a division whose dividend may be negative"
        if (result := symbol_at_risk(op)) is not None:
            return f"gives {result.name}, which would no longer be a valid affine symbol"
        if plan.action is Action.STRIP and any(map(must_stay_symbol, iter_args_of(op))):
            return "carries an affine operand"
        if not self._has_room(plan, op, copies):
            return "would grow beyond --max-growth"
        unique = uncopyable_part(op) if copies else None
        return "" if unique is None else f"holds {describe_op(unique)}, which cannot be copied"

    def _holds_pipeline(self, loop: Op) -> bool:
        """The HLS tool may inline a call, so the pipelines of callees count too."""
        places, seen = [(loop, self._editor.attributes)], {self._scope}
        for place, attributes in places:  # The list grows as we go.
            for op in place.walk():
                if op.regions and attributes.is_pipelined(op):
                    return True
                for name in mentioned_symbols(op):
                    callee = self._context.symbols.find(name, op)
                    if callee is not None and callee not in seen:
                        seen.add(callee)
                        places.append((callee, LoopAttributes(callee, self._context.rewriter)))
        return False

    def _would_last(self, plan: Plan, op: Op) -> bool:
        """simplify-if sees through more than bounds may be made of, and could undo a version."""
        facts, model = self._context.facts.at(op), self._editor.model
        parts = [
            Constraint(facts.model.translated(c.expr, model), c.is_equality)
            for c in plan.constraints
        ]
        return facts.leaves_open(conjunction(parts))

    def _has_room(self, plan: Plan, op: Op, copies: int) -> bool:
        if copies and (op in self._too_large or copies * line_count([op]) + _WRAPPING > self._room):
            self._too_large.update([op] if copies == 1 else [])
            return False
        return plan.action is not Action.VERSION or self._room >= _WRAPPING

    def _carry_out(self, plan: Plan, loop: Loop) -> None:
        """Two markers keep track of the pieces, whatever becomes of them."""
        op, block, context = loop.op, loop.op.parent, self._context
        assert block is not None
        facts, size = context.facts.at(op), line_count([op])
        start, end = Op(UNKNOWN_OP, "start"), Op(UNKNOWN_OP, "end")
        with context.one_rewrite(op, _describe(plan, loop) if context.explain else ""):
            context.rewriter.move(start, block, op)
            context.rewriter.move(end, block, op.next)
            try:
                self._restructure(plan, loop)
                context.rewriter.spare_dead_ops()
                self._simplifier.visit(block, facts, start, end)
                context.sweep()
                pieces = _between(start, end)
            finally:
                context.rewriter.erase(start)
                context.rewriter.erase(end)
                context.rewriter.spare_dead_ops()
        context.growth.steps += 1
        self._room -= line_count(pieces) - size
        self._enqueue(pieces)

    def _restructure(self, plan: Plan, loop: Loop) -> None:
        op, editor = loop.op, self._editor
        if len(op.entry().arguments) > 1 and not op.results:
            splitting.separate(editor, op)
        elif plan.action is Action.SPLIT:
            for part in splitting.split(editor, loop, plan.point):
                splitting.dissolve_if_single(editor, editor.view(part))
        elif plan.action is Action.VERSION:
            splitting.version(editor, loop, list(plan.constraints))
        elif plan.action is Action.STRIP:
            splitting.strip_mine(editor, loop, plan.period)
        else:
            editor.set_bounds(op, loop, [plan.point], loop.upper, plan.period)


def _between(start: Op, end: Op) -> list[Op]:
    found, op = list[Op](), start.next
    while op is not None and op is not end:
        found.append(op)
        op = op.next
    return found


def _guards_directly_in(loop: Op) -> list[tuple[Op, Application]]:
    """Return the affine guards that no other affine loop stands around, each with its set."""
    guards: list[tuple[Op, Application]] = []
    pending = loop.entry().ops()[::-1]
    while pending:
        op = pending.pop()
        if (tested := op.condition()) is not None:
            guards.append((op, tested))
        if op.regions and not is_affine_loop(op) and not is_boundary(op):
            pending += [inner for block in op.blocks() for inner in block.ops()][::-1]
    return guards


def _without_copies_first(plans: list[Plan], loops: tuple[Loop, ...]) -> Iterator[tuple[Plan, int]]:
    """Yield each plan with its copies, which are worked out only as far as the caller reads."""
    later: list[tuple[Plan, int]] = []
    for plan in plans:
        copies = _copies(plan, loops[plan.depth])
        if copies:
            later.append((plan, copies))
        else:
            yield plan, 0
    yield from later


def _copies(plan: Plan, loop: Loop) -> int:
    """Return how many more copies of the loop a plan leads to."""
    if plan.action is Action.SPLIT:
        return int(all(splitting.live_sides(loop, less_than(loop.variable, plan.point))))
    if plan.action is Action.VERSION:
        return int(all(splitting.live_sides(loop, conjunction(list(plan.constraints)))))
    length = plan.period // loop.step
    return 0 if plan.action is Action.RESTEP else length - 1 if length <= MAX_UNROLLING else 2


def _describe(plan: Plan, loop: Loop) -> str:
    model, name = loop.outside.model, loop.value.name
    if plan.action is Action.VERSION:
        return f"hoisted the test {describe_condition(conjunction(list(plan.constraints)), model)}"
    if plan.action is Action.STRIP:
        return f"{name} now goes in runs of {plan.period}"
    names = {key: model.values[key].name for key in atoms_of([plan.point]) if key in model.values}
    point = write_expr(plan.point, names)
    if plan.action is Action.RESTEP:
        return f"{name} now goes from {point} in steps of {plan.period}"
    return f"{'split' if _copies(plan, loop) else 'bounded'} at {name} = {point}"
