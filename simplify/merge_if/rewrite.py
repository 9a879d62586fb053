"""`merge-if`: joins the guards of a block whose conditions are equivalent or complementary.

The ops between two such guards fall in two groups. Those that depend on the first guard,
directly or not, go after the merged guard; the others stay before it. That is possible
exactly when the second guard depends on none of the first group.
"""

from __future__ import annotations

from typing import Final

from polyir.analysis.memory.aliasing import Aliasing
from polyir.analysis.memory.conflicts import Cause, Hazard
from polyir.analysis.memory.footprints import Footprints
from polyir.analysis.values.affine_rules import (
    feeds_affine_operand,
    is_top_level,
    is_valid_symbol,
    must_stay_symbol,
)
from polyir.analysis.values.facts import TELLING, Facts
from polyir.ir.core import Block, Op, Value, line_of
from polyir.ir.dominance import ancestor_in
from polyir.ir.editing.rewriter import Rewriter
from polyir.ir.nesting import holds_any
from polyir.ir.traits import BRANCHING
from polyir.simplify.context import PassContext, inner_blocks, top_blocks
from polyir.simplify.merge_if.guard_classes import GuardClass, GuardClasses
from polyir.simplify.merge_if.reordering import Reordering, plan_meeting
from polyir.simplify.remark_text import describe_conflict
from polyir.support.errors import LimitError, UndecidedError

_THEN: Final = 0
_ELSE: Final = 1


def merge_if(scope: Op, context: PassContext) -> None:
    """Merge each guard into the latest one of its block with the same or the opposite condition."""
    pending = top_blocks(scope, context.facts) if holds_any(BRANCHING, scope) else []
    while pending:
        block, facts = pending.pop()
        guards = [op for op in block.ops() if op.has(BRANCHING)]
        if len(guards) > 1:
            _merge_siblings(guards, _at_first_guard(block, facts), context)
        for op in block.ops():
            if op.regions:
                pending += inner_blocks(op, facts)
            elif op.has(TELLING):
                facts = facts.after(op)


def _at_first_guard(block: Block, facts: Facts) -> Facts:
    op = block.first
    while op is not None and not op.has(BRANCHING):
        facts, op = facts.after(op), op.next
    return facts


def _merge_siblings(guards: list[Op], facts: Facts, context: PassContext) -> None:
    classes = GuardClasses(facts)
    for guard in guards:
        if guard in context.undecided:
            continue
        context.work_on(guard)
        try:
            group, opposite = classes.classify(guard)
        except (UndecidedError, LimitError) as error:
            context.give_up(guard, error)
            continue
        if group.latest is not guard:
            if not _try_merging(group, guard, opposite != group.opposite, facts, context):
                group.latest, group.opposite, group.footprint = guard, opposite, None


def _try_merging(
    group: GuardClass,
    second: Op,
    crosswise: bool,
    facts: Facts,
    context: PassContext,
) -> bool:
    first = group.latest
    objection = _objection(first, second, crosswise)
    if not objection:
        plan = plan_meeting(first, group.footprint, second, facts, context.footprints)
        if plan.conflict is None:
            group.footprint = plan.joint_footprint
            _merge(first, second, crosswise, plan, context.rewriter)
            context.rewrote(
                second, f"merged into {_partner(first, crosswise)}" if context.explain else ""
            )
            return True
        if context.explain:
            objection = _explain(plan.conflict, first, second, facts, context)
    if context.explain:
        context.missed(second, f"not merged into {_partner(first, crosswise)}: {objection}")
    return False


def _objection(first: Op, second: Op, crosswise: bool) -> str:
    """Return why the merged guard would be invalid or would lose something, if it would."""
    if first.extra_attributes() != second.extra_attributes():
        return "their attributes differ"
    if first.definition is not second.definition and second.results:
        return "it has results, and is of another dialect"
    for result in first.results + second.results:
        if must_stay_symbol(result):
            return f"{result.name} would no longer be a valid affine symbol"
    for result, value, users in _forwarded(first, second, crosswise):
        if not is_valid_symbol(value) and feeds_affine_operand(result, users, is_top_level(result)):
            return f"{value.name} is not a valid affine symbol, so it cannot replace {result.name}"
    return ""


def _forwarded(first: Op, second: Op, crosswise: bool) -> list[tuple[Value, Value, list[Op]]]:
    """Return each result of `first` with its value and its users in a branch of `second`."""
    found: list[tuple[Value, Value, list[Op]]] = []
    used = {value for op in second.walk()[1:] for value in op.operands} if first.results else set()
    for result in [value for value in used if value.op is first]:
        for side, block in enumerate(first.blocks()):
            region = second.regions[side ^ crosswise]
            users = [user for user in result.users() if ancestor_in(region, user) is not None]
            found.append((result, block.yielded()[first.results.index(result)], users))
    return sorted(found, key=lambda entry: first.results.index(entry[0]))


def _merge(first: Op, second: Op, crosswise: bool, plan: Reordering, rewriter: Rewriter) -> None:
    for result, value, users in _forwarded(first, second, crosswise):
        for user in users:
            rewriter.replace_use(user, result, value)
    plan.bring_together(rewriter)
    rewriter.take_results(first, second)
    homes: list[Block] = []
    for side in (_THEN, _ELSE):
        branch = second.body(side ^ crosswise)
        if branch is not None and (not branch.is_empty() or branch.yielded()):
            homes.append(rewriter.ensure_body(first, side))
            if len(homes) == 1:  # This way, its comments end up just before its ops.
                rewriter.move(second, homes[0], homes[0].terminator())
            foreign = None if first.definition is second.definition else branch.terminator()
            if foreign is not None:
                rewriter.erase(foreign)
            _append_branch(branch, homes[-1], rewriter)
    rewriter.erase(second)


def _append_branch(branch: Block, home: Block, rewriter: Rewriter) -> None:
    ours, theirs = home.terminator(), branch.terminator()
    if ours is not None and theirs is not None:
        if theirs.operands:
            rewriter.set_operands(ours, ours.operands + theirs.operands)
        rewriter.erase(theirs)
    rewriter.move_contents(branch, home, ours)


def _partner(first: Op, crosswise: bool) -> str:
    relation = "the opposite" if crosswise else "the same"
    return f"the guard on line {line_of(first)}, which has {relation} condition"


def _explain(conflict: Hazard, first: Op, second: Op, facts: Facts, context: PassContext) -> str:
    text = describe_conflict(conflict, facts.model)
    if not context.footprints.aliasing.noalias:
        trusting = Footprints(Aliasing(context.symbols, True))
        if plan_meeting(first, None, second, facts, trusting).conflict is None:
            blamed = text if conflict.cause == Cause.POSSIBLE_ALIAS else "arguments may overlap"
            return f"{blamed}; if they never do, pass --noalias"
    return text
