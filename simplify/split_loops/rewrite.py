"""`split-loops`: restructures loops until the guards in them are decided.

It takes the innermost loop whose guards run most often, and carries out one plan for it: one that
copies nothing if there is any, or else the outermost that fits the budget. Then it simplifies the
pieces and queues their loops. Iterations keep their order. A test goes before a loop only in
the place of a guard that each run of the loop evaluates.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterator

from polyir.affine.conditions import Constraint, conjunction, less_than
from polyir.affine.notation.mlir import write_expr
from polyir.analysis.values.affine_rules import must_stay_symbol, symbol_at_risk
from polyir.analysis.values.facts import Facts, is_guard
from polyir.analysis.values.integer_model import AffineModel, atoms_of
from polyir.analysis.values.loop_view import (
    inits_of,
    is_affine_loop,
    is_boundary,
    iter_args_of,
    loops_of,
)
from polyir.analysis.values.to_affine_map import is_spellable
from polyir.ir.core import UNKNOWN_OP, Op, Value, describe_op, line_of
from polyir.ir.editing.cloning import uncopyable_part
from polyir.ir.nesting import (
    enclosing,
    holds_any,
    is_loop,
    is_nested_in,
    is_scope,
    is_within,
    line_count,
)
from polyir.ir.symbols import mentioned_symbols
from polyir.ir.traits import BRANCHING, OPAQUE_OP, SELECT
from polyir.simplify.context import PassContext
from polyir.simplify.remark_text import describe_condition
from polyir.simplify.simplify_if.rewrite import GuardSimplifier
from polyir.simplify.split_loops.comparisons import sources_of
from polyir.simplify.split_loops.payback import Evaluated, evaluated, is_reached
from polyir.simplify.split_loops.plans import MAX_UNROLLING, Action, Plan, priority
from polyir.simplify.split_loops.proposals import Proposal, Proposer, is_splittable
from polyir.support.errors import LimitError, UndecidedError
from polyir.transform import scf_splitting, splitting
from polyir.transform.dissolving import dissolve, obstacle, only_trip
from polyir.transform.editor import LoopEditor
from polyir.transform.hoisting import Draft, is_always_defined, is_total
from polyir.transform.loop_attributes import LoopAttributes

_WRAPPING = 5  # A new guard or loop takes so many lines, with what it yields.
_MAX_PLANS = 32  # Trying no more keeps the time linear in the number of a loop's guards.
_ADDING_A_TEST = (Action.VERSION, Action.UNSWITCH)
_WASTES = {
    Evaluated.ALWAYS: "",
    Evaluated.UNLESS_EMPTY: "may have no iteration that evaluates the guard, and then a test "
    "before it would add an evaluation; --assume or an assertion can rule out empty loops",
    Evaluated.MAYBE: "may not reach the guard, so a test before it could add evaluations",
}
_NO_BOUND = "would need a bound that might overflow, or that cannot be computed before it"

_Lives = tuple[bool, bool]  # These tell whether each of a loop's two parts does anything.


def split_loops(scope: Op, context: PassContext) -> None:
    """Split, version and strip-mine the loops of a function until its guards are decided."""
    if holds_any(BRANCHING | SELECT, scope):
        _Splitter(scope, context).run()


class _Splitter:
    def __init__(self, scope: Op, context: PassContext) -> None:
        self._scope, self._context = scope, context
        self._editor = LoopEditor(scope, context.rewriter, context.top_facts(AffineModel()))
        self._simplifier = GuardSimplifier(context)
        self._queue: list[tuple[bool, int, int, Op]] = []
        self._is_urgent = False  # What a test of a sign has prepared for goes first.
        self._tickets: dict[Op, int] = {}  # Only a loop's latest entry in the queue counts.
        self._issued = 0
        self._is_scope_pipelined: bool | None = None
        self._too_large: set[Op] = set()
        self._room = self._most_steps = 0.0

    def run(self) -> None:
        context = self._context
        self._enqueue([op for block in self._scope.blocks() for op in block.ops()], False)
        if self._queue:
            size = line_count([self._scope])
            original = context.growth.lines
            self._room = original * context.options.max_growth - size
            self._most_steps = original * min(
                context.options.max_growth, 1000
            )  # It ends any cycle.
        while self._queue and context.growth.steps < self._most_steps:
            may_wait, _, ticket, loop = heapq.heappop(self._queue)
            self._is_urgent = not may_wait
            if not loop.erased and self._tickets[loop] == ticket and loop not in context.undecided:
                context.work_on(loop)
                try:
                    self._improve(loop)
                except (UndecidedError, LimitError) as error:
                    context.give_up(loop, error)

    def _enqueue(self, ops: list[Op], is_urgent: bool) -> None:
        pending = [op for op in reversed(ops) if op.regions]
        while pending:
            op = pending.pop()
            if not is_scope(op):
                pending += [
                    inner for block in op.blocks() for inner in block.ops() if inner.regions
                ][::-1]
            guards = _guards_directly_in(op) if is_splittable(op) else []
            if guards:
                self._context.work_on(op)
                try:
                    weight = self._usual_runs(op)
                except (UndecidedError, LimitError):
                    weight = 1
                self._issued = self._tickets[op] = self._issued + 1
                heapq.heappush(self._queue, (not is_urgent, -weight, self._issued, op))

    def _usual_runs(self, op: Op) -> int:
        """Return an estimate of how often the body of a loop runs."""
        nest = [each for each, _ in [*enclosing(op), (op, 0)] if is_splittable(each)]
        affine = [each for each in nest if is_affine_loop(each)]
        loops = list(self._editor.view(affine[-1]).around) if affine else []
        for each in nest:
            loops += [] if each in affine else loops_of(each, self._context.facts.at(each))
        return math.prod([each.usual_trips() for each in loops if each.step])

    def _improve(self, op: Op) -> None:
        guards = [each for each in _guards_directly_in(op) if each not in self._context.undecided]
        proposer = Proposer(op, self._editor, self._context)
        try:
            self._choose(op, proposer.proposals(guards), proposer)
        finally:
            proposer.close()

    def _choose(self, op: Op, proposals: list[Proposal], proposer: Proposer) -> None:
        context = self._context
        context.work_on(op)
        distinct: dict[object, Proposal] = {}
        for each in proposals:  # Whether a new test pays depends on the guard that it replaces.
            owner = each.guard if each.plan.action in _ADDING_A_TEST else None
            distinct.setdefault((each.plan, each.loop.op, owner), each)
        ranked = sorted(distinct.values(), key=lambda each: priority(each.plan, each.loop))
        for proposal, lives in _without_copies_first(ranked[:_MAX_PLANS], context.facts):
            objection = self._objection(proposal, _copies(proposal, lives))
            if not objection:
                objection = _draft_bounds(proposal, lives) or self._poison(proposal)
            moved = proposer.draft.ops_for(proposal.values, proposal.anchor)
            if not objection and moved:
                objection = self._too_early(proposal, moved, proposer.draft)
            if not objection and moved is not None:
                self._carry_out(proposal, lives, moved, proposer)
                return
            if context.explain:
                line = line_of(proposal.loop.op)
                context.missed(
                    proposal.guard, f"kept: the loop on line {line} {objection or _NO_BOUND}"
                )

    def _objection(self, proposal: Proposal, copies: int) -> str:
        plan, loop = proposal.plan, proposal.loop
        op, attributes = loop.op, self._editor.attributes
        if not self._context.options.split_pipelined and self._is_under_pipeline(op):
            return "is under a pipeline or flatten directive; pass --split-pipelined to split it"
        is_copied = copies or plan.further
        if is_copied and not self._context.options.split_pipelined and self._holds_pipeline(op):
            return "holds a pipeline, which a split would copy; pass --split-pipelined to allow it"
        if attributes.objection(op):
            return attributes.objection(op)
        if is_affine_loop(op) and not is_spellable(loop.lower + loop.upper):
            return "has a bound that is not affine"
        if len(op.results) != len(inits_of(op)):
            is_outermost = loop.value is op.entry().arguments[0]
            if plan.action not in _ADDING_A_TEST or plan.further or not is_outermost:
                return "is a parallel reduction, whose order could change"
        if plan.action is Action.VERSION and not self._would_last(plan, op):
            return "would need a division whose dividend may be negative"
        if (result := symbol_at_risk(op)) is not None:
            return f"gives {result.name}, which would no longer be a valid affine symbol"
        if plan.action is Action.STRIP and any(map(must_stay_symbol, iter_args_of(op))):
            return "carries an affine operand"
        if plan.action in _ADDING_A_TEST and (reason := self._waste(proposal)):
            return reason
        if not self._has_room(plan, op, copies):
            return "would grow beyond --max-growth"
        unique = uncopyable_part(op) if is_copied else None
        return "" if unique is None else f"holds {describe_op(unique)}, which cannot be copied"

    def _waste(self, proposal: Proposal) -> str:
        """Return why a test before the loop could raise the number of guard evaluations."""
        op, guard = proposal.loop.op, proposal.guard
        if not proposal.is_whole or any(map(must_stay_symbol, guard.results)):
            return "would keep the guard under a new test, which adds evaluations"
        return _WASTES[evaluated(guard, op, self._context.facts.at(op))]

    def _poison(self, proposal: Proposal) -> str:
        """A bound or a branch on poison is undefined, so it may not be used any earlier."""
        op, guard = proposal.loop.op, proposal.guard
        risky = [value for value in proposal.values if not self._is_defined(value, op)]
        if guard.condition() is not None and is_affine_loop(op):
            risky = [value for value in risky if is_within(value, proposal.anchor)]
        if not risky:
            return ""
        # Only a branch is undefined on poison, and a select need not pass it on.
        sources = sources_of(list(guard.operands), self._context.facts.model)
        is_strict = proposal.plan.action is Action.UNSWITCH or not any(
            each.op is not None and each.op.has(SELECT) and each.type.width == 1 for each in sources
        )
        if guard.has(BRANCHING) and is_strict and is_reached(guard, op, self._context.facts):
            return ""
        return "would have to use a value that may be poison where the guard does not"

    def _too_early(self, proposal: Proposal, moved: list[Op], draft: Draft) -> str:
        """What may be undefined goes before the anchor only if it was sure to be computed."""
        anchor = proposal.anchor
        risky = [
            op
            for op in moved
            if not is_total(op)
            # A drafted op computes a bound, so only poison can make it undefined.
            and not (draft.holds(op.results[0]) and self._is_defined(op.results[0], anchor))
        ]
        user = proposal.loop.op if proposal.plan.action is Action.FLOOR else proposal.guard
        if not risky or is_reached(user, anchor, self._context.facts):
            return ""
        return "would need a value early, where computing it may be undefined"

    def _is_defined(self, value: Value, op: Op) -> bool:
        """Return whether `value` is no poison wherever `op` runs, as no bound of a loop is."""
        bounds = () if op.loop() is None else op.operands[: len(op.operands) - len(inits_of(op))]
        return is_always_defined(value, bounds, self._context.symbols)

    def _is_under_pipeline(self, loop: Op) -> bool:
        attributes = self._editor.attributes
        if self._is_scope_pipelined is None:
            self._is_scope_pipelined = attributes.is_pipelined(self._scope)
        nest = [each for each, _ in [(loop, 0), *enclosing(loop)] if is_loop(each)]
        return self._is_scope_pipelined or any(map(attributes.is_pipelined, nest))

    def _holds_pipeline(self, loop: Op) -> bool:
        """The HLS tool may inline a call, so the pipelines of callees count too."""
        places, seen = [(loop, self._editor.attributes)], {self._scope}
        for place, attributes in places:  # The list grows as we go.
            for op in place.walk():
                if not op.attributes and not op.has(OPAQUE_OP):
                    continue
                if op.regions and op.has_extra_attributes() and attributes.is_pipelined(op):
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
        copies += plan.further * (1 + copies)
        if copies and (op in self._too_large or copies * line_count([op]) + _WRAPPING > self._room):
            self._too_large.update([op] if copies == 1 else [])
            return False
        return plan.action not in _ADDING_A_TEST or self._room >= _WRAPPING

    def _carry_out(
        self, proposal: Proposal, lives: _Lives, moved: list[Op], proposer: Proposer
    ) -> None:
        """Two markers keep track of the pieces, whatever becomes of them."""
        op, context = proposal.loop.op, self._context
        block, old_operands = op.parent, op.operands
        assert block is not None
        is_urgent = self._is_urgent or bool(proposal.plan.further)
        facts = context.facts.at(op)
        size = line_count([op]) - len([each for each in moved if not is_nested_in(each, op)])
        start, end = Op(UNKNOWN_OP, "start"), Op(UNKNOWN_OP, "end")
        with context.one_rewrite(op, _describe(proposal, lives) if context.explain else ""):
            for each in moved:
                context.rewriter.move_before(each, proposal.anchor)
            proposer.draft.discard()
            context.rewriter.move(start, block, op)
            context.rewriter.move(end, block, op.next)
            try:
                self._restructure(proposal, lives)
                proposer.close()
                context.rewriter.spare_dead_ops()
                context.rewriter.suspect_definitions(() if is_affine_loop(op) else old_operands)
                for each in moved:
                    context.rewriter.suspect(each)
                self._simplifier.visit(block, facts, start, end)
                context.sweep()
                pieces = _between(start, end)
            finally:
                context.rewriter.erase(start)
                context.rewriter.erase(end)
                context.rewriter.spare_dead_ops()
        context.growth.steps += 1
        self._room -= line_count(pieces) - size
        self._enqueue(pieces, is_urgent)

    def _restructure(self, proposal: Proposal, lives: _Lives) -> None:
        plan, loop, editor = proposal.plan, proposal.loop, self._editor
        op = loop.op
        if plan.action is Action.UNSWITCH:
            splitting.unswitch(editor, op, proposal.guard, lives)
        elif not is_affine_loop(op):
            self._restructure_scf(proposal, lives)
        elif len(op.entry().arguments) > 1 and not op.results:
            splitting.separate(editor, op)
        elif plan.action is Action.SPLIT:
            for part in splitting.split(editor, loop, plan.point):
                splitting.dissolve_if_single(editor, editor.view(part))
        elif plan.action is Action.VERSION:
            splitting.version(editor, loop, list(plan.constraints))
        elif plan.action is Action.FLOOR:
            editor.set_bounds(op, loop, loop.lower, [plan.point], loop.step)
        elif plan.action is Action.STRIP:
            splitting.strip_mine(editor, loop, plan.period)
        else:
            editor.set_bounds(op, loop, [plan.point], loop.upper, plan.period)

    def _restructure_scf(self, proposal: Proposal, lives: _Lives) -> None:
        plan, loop, editor, values = proposal.plan, proposal.loop, self._editor, proposal.values
        if plan.action is Action.STRIP:
            scf_splitting.unroll(editor, loop.op, loop.step, plan.period)
        elif plan.action is Action.RESTEP:
            scf_splitting.set_bounds(editor, loop.op, start=values[0], step=values[1])
        else:
            end, start = values[0] if lives[0] else None, values[-1] if lives[1] else None
            for part in scf_splitting.split(editor, loop.op, end, start):
                (view,) = loops_of(part, self._context.facts.at(part))
                is_plain = editor.attributes.is_anonymous(part) and not obstacle(part)
                if is_plain and only_trip(view) is not None:
                    dissolve(editor.rewriter, part, [0])


def _draft_bounds(proposal: Proposal, lives: _Lives) -> str:
    """Draft the values that a plan for an `scf.for` needs, or return why there are none."""
    plan, bounds = proposal.plan, proposal.bounds
    if bounds is None:
        return ""
    if plan.action is Action.STRIP:
        if plan.period > MAX_UNROLLING * proposal.loop.step:
            return f"would have to be unrolled more than {MAX_UNROLLING} times"
        return "" if bounds.may_unroll(plan.period) else _NO_BOUND
    is_split = plan.action is Action.SPLIT
    values = bounds.cut(plan.point) if is_split else bounds.restep(plan.point, plan.period)
    if values is None:
        return _NO_BOUND
    proposal.values = [values[side] for side in (0, 1) if lives[side] or not is_split]
    return ""


def _between(start: Op, end: Op) -> list[Op]:
    found, op = list[Op](), start.next
    while op is not None and op is not end:
        found.append(op)
        op = op.next
    return found


def _guards_directly_in(loop: Op) -> list[Op]:
    """Return the guards that no other loop of those which can be split stands around."""
    guards: list[Op] = []
    pending = loop.entry().ops()[::-1]
    while pending:
        op = pending.pop()
        if is_guard(op):
            guards.append(op)
        if op.regions and not is_splittable(op) and not is_boundary(op):
            pending += [inner for block in op.blocks() for inner in block.ops()][::-1]
    return guards


def _without_copies_first(
    proposals: list[Proposal], top: Facts
) -> Iterator[tuple[Proposal, _Lives]]:
    """Yield each with its live sides, which are worked out only as far as the caller reads."""
    later: list[tuple[Proposal, _Lives]] = []
    for proposal in proposals:
        lives = _live_sides(proposal, top)
        if _copies(proposal, lives) or proposal.plan.action is Action.FLOOR:
            later.append((proposal, lives))
        else:
            yield proposal, lives
    yield from later


def _live_sides(proposal: Proposal, top: Facts) -> _Lives:
    plan, loop = proposal.plan, proposal.loop
    if plan.action is Action.SPLIT:
        return splitting.live_sides(loop, less_than(loop.variable, plan.point))
    if plan.action is Action.VERSION:
        return splitting.live_sides(loop, conjunction(list(plan.constraints)))
    if plan.action is Action.UNSWITCH:
        return splitting.live_sides(loop, top.condition_of(proposal.guard))
    return True, False


def _copies(proposal: Proposal, lives: _Lives) -> int:
    """Return how many more copies of the loop a plan leads to."""
    if proposal.plan.action is not Action.STRIP:
        return int(all(lives))
    length = proposal.plan.period // proposal.loop.step
    return length - 1 if length <= MAX_UNROLLING else 2


def _describe(proposal: Proposal, lives: _Lives) -> str:
    plan, loop = proposal.plan, proposal.loop
    model, name = loop.outside.model, loop.value.name
    if plan.action is Action.VERSION:
        return f"hoisted the test {describe_condition(conjunction(list(plan.constraints)), model)}"
    if plan.action is Action.UNSWITCH:
        return f"hoisted the test of {describe_op(proposal.guard)}"
    if plan.action is Action.FLOOR:
        return f"the end of {name} is now never below its start, so that it can be divided"
    if plan.action is Action.STRIP:
        return f"{name} now goes in runs of {plan.period}"
    names = {key: model.values[key].name for key in atoms_of([plan.point]) if key in model.values}
    point = write_expr(plan.point, names)
    if plan.action is Action.RESTEP:
        return f"{name} now goes from {point} in steps of {plan.period}"
    return f"{'split' if all(lives) else 'bounded'} at {name} = {point}"
