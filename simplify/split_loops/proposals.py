"""Gathers what could be done to the loops around one loop's guards."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from polyir.affine.conditions import Condition, Constraint, all_of, conjunction
from polyir.affine.expr import Expr
from polyir.analysis.values.facts import Facts
from polyir.analysis.values.integer_model import AffineModel
from polyir.analysis.values.loop_view import Loop, is_affine_loop, is_boundary, loops_of
from polyir.analysis.values.to_affine_map import MapSpeller, is_spellable
from polyir.dialects.affine import build as affine
from polyir.ir.core import MapResult, Op, Value
from polyir.ir.nesting import enclosing, is_within
from polyir.ir.traits import AFFINE_SCOPE, BRANCHING
from polyir.simplify.context import PassContext
from polyir.simplify.split_loops.affine_tests import AffineTests, rebuilt
from polyir.simplify.split_loops.comparisons import leaves_of, representatives, resolved, sources_of
from polyir.simplify.split_loops.plans import Action, KnownPlans, Plan, cuts_for, plans_for
from polyir.simplify.split_loops.scf_bounds import ScfBounds
from polyir.transform.editor import LoopEditor
from polyir.transform.hoisting import Draft

_MAX_LEAVES: Final = 8
_SMALL: Final = 1 << 10  # A symbol's bound is worth knowing if a dividend may be lifted by it.


class Proposal:
    """A plan for `loop`, on behalf of `guard`. The plan's `values` must first exist at `anchor`.

    It `is_whole` if the plan is for all that the guard leaves open. An `scf.for` has `bounds`.
    """

    def __init__(self, plan: Plan, loop: Loop, guard: Op, is_whole: bool, anchor: Op) -> None:
        self.plan, self.loop, self.guard = plan, loop, guard
        self.is_whole, self.anchor = is_whole, anchor
        self.values: list[Value] = []
        self.bounds: ScfBounds | None = None


def is_splittable(op: Op) -> bool:
    """Return whether `op` is an affine loop, or an `scf.for`."""
    if is_affine_loop(op):
        return True
    roles = op.loop()
    return roles is not None and not roles.is_parallel


class Proposer:
    """Serves one look at the guards in `op`. Whatever it drafts or assumes ends with `close`."""

    def __init__(self, op: Op, editor: LoopEditor, context: PassContext) -> None:
        self._editor, self._context, self._top = editor, context, editor.top
        self.draft = Draft(op)
        self._known_plans: KnownPlans = {}
        path = [*[each for each, _ in enclosing(op)], op]
        path = path[max([k + 1 for k, each in enumerate(path) if is_boundary(each)], default=0) :]
        self._anchor, self._nest = path[0], [each for each in path if is_splittable(each)]
        self._affine = [each for each in self._nest if is_affine_loop(each)]
        self._loops = editor.view(self._affine[-1]).around if self._affine else ()

    def close(self) -> None:
        """Take back what was told to the editor's model, and erase the unused drafts."""
        assert isinstance(self._editor.model, AffineModel)
        self._editor.model.truths.clear()
        self._editor.top = self._top
        self.draft.discard()

    def proposals(self, guards: list[Op]) -> list[Proposal]:
        """Return the proposals for the guards, and note those that have none."""
        context, found = self._context, list[Proposal]()
        opened: dict[Op, tuple[list[Constraint], bool]] = {}
        tests = AffineTests(self._loops, self._anchor, self.draft) if self._loops else None
        for guard in guards:
            context.work_on(guard)
            is_affine = guard.definition.condition is not None
            if is_affine and self._loops:
                opened[guard] = self._editor.model.guard_reading(guard).constraints, True
            elif not is_affine and tests is not None and self._is_worth_a_look(guard):
                opened[guard] = self._translated(guard, tests)
        self._learn([c.expr for constraints, _ in opened.values() for c in constraints])
        for guard in guards:
            context.work_on(guard)
            own = self._on_affine_loops(guard, *opened[guard]) if guard in opened else []
            if own is not None and (guard.has(BRANCHING) or self._is_worth_a_look(guard)):
                own += self._by_value(guard)
                found += own
                if not own and context.explain:
                    context.missed(guard, f"kept: {self._why_not(guard)}")
        return found

    def _counters(self, guard: Op) -> list[Value]:
        """Return the induction variables that a guard's condition follows from."""
        own = {value for op in self._nest for value in op.entry().arguments[: _rank(op)]}
        sources = sources_of(_tested(guard), self._context.facts.model)
        return [value for value in sources if value in own]

    def _is_worth_a_look(self, guard: Op) -> bool:
        return guard.condition() is not None or bool(self._counters(guard))

    def _why_not(self, guard: Op) -> str:
        model = self._context.facts.model
        for value in sources_of(_tested(guard), model):
            is_leaf = not model.inputs(value) and model.meaning(value) is None
            if is_leaf and value not in self._counters(guard):
                if is_within(value, self._nest[-1]) and not self._is_movable(value, self._nest[-1]):
                    return f"it depends on {value.name}, which changes within the loop"
        return "no split of the loops around it decides it"

    def _is_movable(self, value: Value, anchor: Op) -> bool:
        if value.op is None and is_within(value, anchor):
            return False
        return self.draft.ops_for([value], anchor) is not None

    def _translated(self, guard: Op, tests: AffineTests) -> tuple[list[Constraint], bool]:
        """Return a guard's open comparisons in affine terms, and whether it is just that one."""
        test, model = guard.operands[0], self._editor.model
        assert isinstance(model, AffineModel)
        facts, here = self._context.facts.at(test.op or guard), self._context.facts.at(guard)
        condition = facts.condition_of(guard)
        leaves = leaves_of(condition)
        meanings: dict[Constraint, Constraint] = {}
        for leaf in leaves[:_MAX_LEAVES]:
            if (meaning := tests.constraint(leaf, test, facts)) is not None:
                meanings[leaf] = meaning
        if len(meanings) == len(leaves):
            model.truths[test] = rebuilt(condition, meanings)
        if not here.leaves_open(condition):
            return [], False
        sides = [new for leaf, new in meanings.items() if here.leaves_open(leaf)]
        sides = _comparisons(all_of([*sides]))
        return sides, test in model.truths and len(sides) == 1

    def _learn(self, exprs: list[Expr]) -> None:
        """Bound the nest's symbols by what assertions, callers and arithmetic tell of them."""
        if not self._loops:
            return
        editor, outermost = self._editor, self._affine[0]
        facts, known = self._context.facts.at(outermost), list[Condition]()
        exprs = exprs + [end for each in self._loops for end in each.lower + each.upper]
        for value in editor.model.values_in(exprs):
            is_fixed = not is_within(value, outermost) or self._is_movable(value, self._anchor)
            if is_fixed and (facts.conditions or value.op is not None):
                own, (low, high) = (
                    editor.model.variable(value),
                    facts.range_of(facts.model.expr_of(value)),
                )
                if low is not None and low >= -_SMALL:
                    known.append(Constraint(own.shifted(-low), False))
                if high is not None and high <= _SMALL:
                    known.append(Constraint(own.scaled(-1).shifted(high), False))
        if known:
            editor.top = editor.top.assuming(all_of(known))
        self._loops = editor.view(self._affine[-1]).around

    def _on_affine_loops(
        self, guard: Op, constraints: list[Constraint], is_complete: bool
    ) -> list[Proposal] | None:
        """Return None if the facts decide the guard."""
        facts, model = self._editor.top.at(guard), self._editor.model
        is_affine = guard.condition() is not None
        if is_affine and not facts.leaves_open(conjunction(constraints)):
            return None
        opened = [c for c in constraints if facts.leaves_open(c)]
        usable = [c for c in opened if is_spellable([c.expr])]
        owner = self._anchor.parent_op()
        may_hoist = owner is not None and owner.has(AFFINE_SCOPE)
        operands = model.values_in([c.expr for c in usable]) if may_hoist else []
        symbols = {value for value in operands if self._is_movable(value, self._anchor)}
        found: list[Proposal] = []
        for plan in plans_for(usable, facts, self._loops, symbols, self._known_plans):
            is_hoist = plan.action is Action.VERSION and not plan.further
            if is_hoist and not is_affine:
                continue  # Its own condition is hoisted, if it is worth that.
            is_whole = is_complete and (len(opened) == 1 or set(plan.constraints) == set(opened))
            found.append(Proposal(plan, self._loops[plan.depth], guard, is_whole, self._anchor))
            used = model.values_in([plan.point, *[c.expr for c in plan.constraints]])
            found[-1].values = [value for value in used if value in symbols]
            if plan.further and may_hoist:
                found += self._floored(plan, guard)
        return found

    def _floored(self, version: Plan, guard: Op) -> list[Proposal]:
        """Return what can stand in for a test that a loop runs, and is no guard."""
        loop, model = self._loops[version.depth], self._editor.model
        start, symbols = loop.lower[0], model.values_in(loop.upper)
        if (
            list(version.constraints) != [loop.runs()]
            or start.atoms
            or abs(start.constant) > _SMALL
        ):
            return []
        if len(loop.lower + loop.upper) > 2 or self.draft.ops_for(symbols, self._anchor) is None:
            return []
        if any(map(_is_floor, symbols)):
            return []
        speller = MapSpeller(model)
        speller.symbols.update(symbols)
        end = affine.apply(self.draft.builder, speller.map([*loop.upper, start]), "%end")
        plan = Plan(Action.FLOOR, version.depth, model.variable(end), further=version.further)
        proposal = Proposal(plan, loop, guard, False, self._anchor)
        proposal.values = [end]
        return [proposal]

    def _by_value(self, guard: Op) -> list[Proposal]:
        """Return the cuts of `scf.for` loops, and the hoists of conditions that are no sets."""
        is_affine = guard.condition() is not None
        loops = [op for op in self._nest if not (is_affine and is_affine_loop(op))]
        if not loops:
            return []
        top, found = self._context.facts, list[Proposal]()
        facts = top.at(guard)
        condition = facts.condition_of(guard)
        for op in loops if facts.leaves_open(condition) else ():
            loop = loops_of(op, top.at(op))[0]
            if self.draft.ops_for(_tested(guard), op) is None:
                if not is_affine_loop(op):
                    found += self._cuts(guard, condition, facts, loop)
            elif guard.has(BRANCHING):
                found.append(Proposal(Plan(Action.UNSWITCH, 0), loop, guard, True, op))
                found[-1].values = _tested(guard)
        return found

    def _cuts(
        self, guard: Op, condition: Condition, facts: Facts, loop: Loop
    ) -> Iterator[Proposal]:
        model, op = facts.model, loop.op
        roles = op.loop()
        if roles is None or roles.is_unsigned or not loop.step:
            return
        equals = representatives(sources_of([*op.operands[:2], *_tested(guard)], model), model)
        operands: dict[str, Value] = {}
        for key, values in equals.items():
            usable = [value for value in values if self._is_movable(value, op)]
            usable.sort(key=lambda value: (value.type != loop.value.type, is_within(value, op)))
            if usable:
                operands[key] = usable[0]
        bounds = ScfBounds(loop, operands, self.draft)
        for leaf in _comparisons(condition):
            if facts.leaves_open(leaf):
                constraint = resolved(leaf, facts)
                if set(constraint.variables()) - operands.keys() == {loop.key}:
                    for plan in cuts_for(constraint, facts, loop):
                        proposal = Proposal(plan, loop, guard, False, op)
                        proposal.bounds = bounds
                        yield proposal


def _comparisons(condition: Condition) -> list[Constraint]:
    """Return its constraints. Of the two that make up `a != b`, a plan needs the equality."""
    leaves = leaves_of(condition)[:_MAX_LEAVES]
    if len(leaves) == 2 and not leaves[0].is_equality and not leaves[1].is_equality:
        if leaves[0].expr.shifted(1) == leaves[1].expr.shifted(1).scaled(-1):
            return [Constraint(leaves[0].expr.shifted(1), True)]
    return leaves


def _is_floor(value: Value) -> bool:
    meaning = None if value.op is None else value.op.integer()
    return meaning is not None and meaning[0] is MapResult.MAXIMUM


def _tested(guard: Op) -> list[Value]:
    tested = guard.condition()
    return list(guard.operands[:1] if tested is None else tested.operands)


def _rank(loop: Op) -> int:
    roles = loop.loop()
    return 0 if roles is None else len(roles.variables)
