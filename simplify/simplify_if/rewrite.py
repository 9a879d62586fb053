"""`simplify-if`: removes the guards that their surroundings decide, and trims the others.

It does not move code between iterations, so a guard that goes both ways in a loop stays.
"""

from __future__ import annotations

from polyir.affine.conditions import TRUE, Condition, Constraint, all_of, conjunction
from polyir.analysis.values.affine_rules import is_top_level, is_valid_symbol, must_stay_symbol
from polyir.analysis.values.facts import TELLING, Facts, given_by, is_guard
from polyir.dialects.affine.build import set_applications
from polyir.dialects.arith.ops import neutral_truth
from polyir.dialects.hcl.marks import would_change_sign
from polyir.ir.core import Block, Op, Value
from polyir.ir.nesting import holds_any
from polyir.ir.traits import BRANCHING, SELECT
from polyir.simplify.context import PassContext, inner_blocks, top_blocks
from polyir.simplify.remark_text import describe_condition, describe_proof, describe_sides
from polyir.simplify.simplify_if.respelling import Respeller
from polyir.support.errors import LimitError, UndecidedError

_THEN = 0
_ELSE = 1


def simplify_if(scope: Op, context: PassContext) -> None:
    """Replace each guard that its surroundings decide by the branch that runs."""
    if not holds_any(BRANCHING | SELECT, scope):
        return
    simplifier = GuardSimplifier(context)
    for block, facts in top_blocks(scope, context.facts):
        simplifier.visit(block, facts)
    context.is_settled = not (simplifier.may_lead_on or context.explain)


class GuardSimplifier:
    """Simplifies guards for one run of a pass, and leaves the sweeping to its caller."""

    def __init__(self, context: PassContext) -> None:
        self.context, self.rewriter = context, context.rewriter
        # A guard without results is decided by what encloses it, and so before all that it holds.
        self.may_lead_on = False
        self._respeller = Respeller()
        self.rewriter.observers.append(self._respeller.invalidate)

    def visit(
        self, block: Block, facts: Facts, after: Op | None = None, before: Op | None = None
    ) -> None:
        """Simplify the guards of a block and all within them; or only between two of its ops."""
        op = block.first if after is None else after.next
        while op is not None and op is not before:
            previous = op.previous
            if is_guard(op):
                self._simplify(op, facts)
            if op.erased:  # Go on with the ops that took its place.
                op = block.first if previous is None else previous.next
                continue
            if op.regions:
                for inner, inner_facts in inner_blocks(op, facts):
                    self.visit(inner, inner_facts)
            elif op.has(TELLING):
                facts = facts.after(op)
            op = op.next

    def _simplify(self, guard: Op, facts: Facts) -> None:
        if guard.regions:
            self.rewriter.suspect(guard)
        if guard.results or guard.definition.condition is None:
            self.may_lead_on = True
        if guard in self.context.undecided:
            return
        self.context.work_on(guard)
        try:
            self._decide(guard, facts)
        except (UndecidedError, LimitError) as error:
            self.context.give_up(guard, error)

    def _decide(self, guard: Op, facts: Facts) -> None:
        if guard.definition.condition is None:
            self._decide_by_value(guard, facts)
            return
        reading = facts.model.guard_reading(guard)
        constraints, condition = reading.constraints, reading.condition
        kept = [k for k, constraint in enumerate(constraints) if not facts.implies(constraint)]
        if facts.excludes(constraints[kept[0]] if len(kept) == 1 else condition if kept else TRUE):
            self._keep_branch(guard, _ELSE, condition, facts)
        elif not kept:
            self._keep_branch(guard, _THEN, condition, facts)
        elif guard.results and _branches_agree(guard):
            self._keep_branch(guard, _THEN, None, facts)
        else:
            self._trim(guard, constraints, _without_redundant(constraints, kept, facts), facts)

    def _decide_by_value(self, guard: Op, facts: Facts) -> None:
        condition = facts.condition_of(guard)
        if facts.excludes(condition):
            self._keep_branch(guard, _ELSE, condition, facts)
        elif facts.implies(condition):
            self._keep_branch(guard, _THEN, condition, facts)
        elif guard.results and _branches_agree(guard):
            self._keep_branch(guard, _THEN, None, facts)
        else:
            self._narrow(guard, facts)

    def _narrow(self, guard: Op, facts: Facts) -> None:
        """Test one side of an `andi` or `ori`, if the facts make the other idle."""
        context, test = self.context, guard.operands[0]
        needed = _needed_part(test, facts)
        if needed is not test:
            self.rewriter.set_operands(guard, (needed, *guard.operands[1:]))
            context.rewrote(guard, f"simplified to {needed.name}; the rest of it follows")
        if context.explain:
            reason, witnesses = describe_sides(facts.condition_of(guard), facts)
            context.missed(guard, f"kept: {reason}", witnesses)

    def _keep_branch(self, guard: Op, side: int, decided: Condition | None, facts: Facts) -> None:
        context, branch = self.context, guard.body(side)
        reason = _reason(side, decided, facts) if context.explain else ""
        values = given_by(guard, side)
        if values and not _can_stand_in(guard, values):
            problem = "the value that it yields would not be a valid affine symbol"
            context.missed(guard, f"kept, although {reason}: {problem}")
            return
        if values and any(map(would_change_sign, guard.results, values)):
            problem = "only one of its result and what it yields is marked unsigned"
            context.missed(guard, f"kept, although {reason}: {problem}")
            return
        self.rewriter.replace_values(guard.results, values)
        if branch is not None:  # It goes after the guard, whose comments then end up before it.
            assert guard.parent is not None
            self.may_lead_on |= len(guard.parent.parent.blocks) > 1  # It may hold an assertion.
            self.rewriter.inline_block(branch, guard.parent, guard.next)
        self.rewriter.erase(guard)
        context.rewrote(guard, f"removed: {reason}")

    def _trim(
        self, guard: Op, constraints: list[Constraint], kept: list[int], facts: Facts
    ) -> None:
        context = self.context
        simpler = self._respeller.respell(guard, kept, facts)
        if simpler is not None:
            self.may_lead_on |= any(value.op is not None for value in simpler.operands)
            set_applications(self.rewriter, guard, [simpler])
            context.rewrote(guard, _trimming(constraints, kept, facts) if context.explain else "")
        if context.explain:
            reason, witnesses = describe_sides(conjunction(constraints), facts)
            context.missed(guard, f"kept: {reason}", witnesses)


def _without_redundant(constraints: list[Constraint], kept: list[int], facts: Facts) -> list[int]:
    """Drop, one at a time, each constraint that follows from the facts and the others."""
    for index in reversed(kept.copy()) if len(kept) > 1 else ():
        if 1 < len(kept) <= 64:
            others: list[Condition] = [constraints[k] for k in kept if k != index]
            if facts.excludes(all_of([*others, constraints[index].negated()])):
                kept.remove(index)
    return kept


def _needed_part(test: Value, facts: Facts) -> Value:
    for _ in range(64):
        neutral = None if test.op is None else neutral_truth(test.op)
        if test.op is None or neutral is None:
            break
        left, right = test.op.operands
        is_idle = facts.implies if neutral else facts.excludes
        if is_idle(facts.model.truth_of(right)):
            test = left
        elif is_idle(facts.model.truth_of(left)):
            test = right
        else:
            break
    return test


def _branches_agree(guard: Op) -> bool:
    if guard.has(SELECT):
        return guard.operands[-2] is guard.operands[-1]
    then, otherwise = guard.blocks()
    return then.is_empty() and otherwise.is_empty() and then.yielded() == otherwise.yielded()


def _can_stand_in(guard: Op, values: tuple[Value, ...]) -> bool:
    """Return whether the yielded values are valid wherever the results are affine operands."""
    for result, value in zip(guard.results, values, strict=True):
        if not is_top_level(result) and not is_valid_symbol(value) and must_stay_symbol(result):
            return False
    return True


def _reason(side: int, condition: Condition | None, facts: Facts) -> str:
    if condition is None:
        return "both branches yield the same"
    if side == _ELSE and facts.excludes(TRUE):
        return "it is in code that never runs"
    proof = describe_proof(condition if side == _ELSE else condition.negated(), facts)
    text = describe_condition(condition, facts.model)
    return f"{text} is {'never' if side == _ELSE else 'always'} true{proof}"


def _trimming(constraints: list[Constraint], kept: list[int], facts: Facts) -> str:
    text = describe_condition(conjunction([constraints[k] for k in kept]), facts.model)
    if len(kept) == len(constraints):
        return f"simplified to {text}"
    return f"simplified to {text}; the rest of it follows"
