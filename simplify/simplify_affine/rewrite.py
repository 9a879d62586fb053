"""`simplify-affine`: composes maps into their users, and removes what the facts make needless.

Every map and set keeps its value wherever it runs, so nothing moves and no guard is decided.
"""

from __future__ import annotations

from polyir.analysis.values.affine_rules import boundary_of, is_valid_symbol
from polyir.analysis.values.facts import Facts
from polyir.dialects.affine import build as affine
from polyir.dialects.affine.build import applications, set_applications
from polyir.ir.core import Application, Block, MapResult, Op, Value
from polyir.ir.editing.builder import OpBuilder
from polyir.ir.syntax import count
from polyir.ir.traits import AFFINE_OPERANDS, CONSTANT
from polyir.simplify.context import PassContext, inner_blocks, top_blocks
from polyir.simplify.simplify_affine.linear import SumComposer
from polyir.simplify.simplify_affine.maps import MapRewriter, MapUse
from polyir.simplify.simplify_affine.terms import cost
from polyir.support.errors import LimitError, UndecidedError


def simplify_affine(scope: Op, context: PassContext) -> None:
    """Simplify every map and set in a function."""
    simplifier = _MapSimplifier(context)
    for block, facts in top_blocks(scope, context.facts):
        simplifier.visit(block, facts)


class _MapSimplifier:
    def __init__(self, context: PassContext) -> None:
        self.context, self.rewriter = context, context.rewriter
        self._absorbable: dict[Value, Application] = {}
        self._sums = SumComposer(self._absorbable)
        self._seen: set[Op] = set()

    def visit(self, block: Block, facts: Facts) -> None:
        for op in block.ops():
            if op.has(AFFINE_OPERANDS):
                self._simplify(op, facts)
            if op.definition.integer is not None and op.has(AFFINE_OPERANDS | CONSTANT):
                self._define(op)
            if op.regions:
                for inner, inner_facts in inner_blocks(op, facts, only_with_guards=False):
                    self.visit(inner, inner_facts)
            facts = facts.after(op)

    def _simplify(self, op: Op, facts: Facts) -> None:
        if not op.regions and self._simplify_sums(op):
            return
        uses = _uses(op)
        if not any(self._may_improve(use) for use in uses):
            return
        self.context.work_on(op)
        try:
            new = MapRewriter(op, uses, self._absorbable, facts).rewritten()
        except (UndecidedError, LimitError) as error:
            self.context.missed(op, f"kept: {error}")
            return
        old = [use.application for use in uses]
        if new != old:
            self._replace(op, old, new)

    def _simplify_sums(self, op: Op) -> bool:
        """Deal with the one map of an access or an `affine.apply`, if that is plain."""
        old = applications(op)
        attribute, operands = old[0].attribute, old[0].operands
        if op.results and op.definition.integer is not None and len(attribute.results) > 1:
            return False
        for value in operands:
            if value in self._absorbable:
                new = self._sums.composed(op, old[0])
                if new is not None:
                    self._replace(op, old, [new])
                return new is not None
        is_distinct = len(operands) < 2 or len(set(operands)) == len(operands)
        return is_distinct and attribute.is_sum_of_all()

    def _replace(self, op: Op, old: list[Application], new: list[Application]) -> None:
        set_applications(self.rewriter, op, new)
        self.context.rewrote(op, _change(old, new) if self.context.explain else "")

    def _may_improve(self, use: MapUse) -> bool:
        attribute, operands = use.application.attribute, use.application.operands
        if (use.sign and len(attribute.results) > 1) or len(set(operands)) < len(operands):
            return True
        if any(value in self._absorbable for value in operands):
            return True
        return not attribute.is_sum_of_all()

    def _define(self, op: Op) -> None:
        """Offer a constant or a map of one result to the ops that follow."""
        meaning = op.integer()
        self._seen.add(op)
        if meaning is None or (op.has(AFFINE_OPERANDS) and op.has_extra_attributes()):
            return
        how, application = meaning
        if len(application.attribute.results) > 1 or not self._follows_its_operands(op):
            return
        if _is_identity(application) and self._bypass(op):
            return
        if how == MapResult.ONLY:
            self._absorbable[op.results[0]] = application
        elif _suits_apply(application):
            self._define(self._as_apply(op, application))

    def _follows_its_operands(self, op: Op) -> bool:
        """In a graph region it need not, and composing a cycle would never end."""
        for value in op.operands:
            source = value.op
            if source is not None and source.has(AFFINE_OPERANDS) and source.definition.integer:
                if source is op or source not in self._seen:
                    return False
        return True

    def _bypass(self, op: Op) -> bool:
        result, operand, boundary = op.results[0], op.operands[0], boundary_of(op)
        if not result.use_count or (is_valid_symbol(result) and not is_valid_symbol(operand)):
            return False
        if boundary is not None and (operand.op or operand.parent_op()) is not boundary.parent:
            return False  # An opaque op may make symbols of the values defined directly in it.
        self.rewriter.replace_op(op, [operand])
        self.context.rewrote(op, f"removed: it is {operand.name}")
        return True

    def _as_apply(self, op: Op, application: Application) -> Op:
        made = affine.apply(OpBuilder.after(self.rewriter, op), application, op.results[0].name)
        self.rewriter.replace_op(op, [made])
        self.context.rewrote(op, "replaced by affine.apply: it has one result")
        assert made.op is not None
        return made.op


def _uses(op: Op) -> list[MapUse]:
    found, meaning = applications(op), op.integer()
    if op.definition.loop is not None:
        return [MapUse(bound, 1 if index % 2 else -1) for index, bound in enumerate(found)]
    signs = {MapResult.MINIMUM: 1, MapResult.MAXIMUM: -1}
    return [MapUse(found[0], 0 if meaning is None else signs.get(meaning[0], 0))]


def _is_identity(application: Application) -> bool:
    attribute = application.attribute
    if len(application.operands) != 1 or len(attribute.results) != 1:
        return False
    only = attribute.results[0]
    return not only.constant and only.slope() == attribute.names[0]


def _suits_apply(application: Application) -> bool:
    """`affine.min` takes an induction variable for a symbol, but `affine.apply` does not."""
    return all(map(is_valid_symbol, application.operands[application.attribute.dim_count :]))


def _change(old: list[Application], new: list[Application]) -> str:
    before, after = [[e for a in side for e in a.attribute.expressions()] for side in (old, new)]
    kept = {value for application in new for value in application.operands}
    gone = dict.fromkeys([v.name for each in old for v in each.operands if v not in kept])
    parts = [f"no longer uses {', '.join(gone)}"] if gone else []
    for noun, saved in (
        ("divider", cost(before) - cost(after)),
        ("bound", len(before) - len(after)),
    ):
        parts += [f"{count(saved, noun)} fewer"] if saved > 0 else []
    return f"simplified: {'; '.join(parts) or 'the same value, in fewer terms'}"
