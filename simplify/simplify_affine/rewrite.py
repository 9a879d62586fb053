"""`simplify-affine`: composes maps into their users, and removes what the facts make needless.

Every map and set keeps its value wherever it runs, so nothing moves and no guard is decided.
"""

from __future__ import annotations

from polyir.affine.notation.mlir import positional
from polyir.analysis.values.affine_rules import applications, boundary_of, is_valid_symbol
from polyir.analysis.values.facts import Facts
from polyir.analysis.values.to_affine_map import atoms_of
from polyir.dialects.affine.build import new_apply, set_ranges
from polyir.ir import edit
from polyir.ir.core import (
    AFFINE_OPERANDS,
    CONSTANT,
    EXACTLY,
    ISOLATED,
    MAXIMUM,
    MINIMUM,
    Application,
    Block,
    Op,
    Range,
    Value,
)
from polyir.ir.syntax import count
from polyir.ir.verify import affine_attribute_of
from polyir.simplify.context import PassContext
from polyir.simplify.dead_code import Sweeper
from polyir.simplify.simplify_affine.maps import MapRewriter, Use
from polyir.simplify.simplify_affine.terms import cost
from polyir.support.errors import LimitError, UndecidedError


def simplify_affine(scope: Op, context: PassContext) -> None:
    simplifier, before = _Simplifier(context), context.rewrites[context.pass_name]
    for block in scope.blocks():
        simplifier.visit(block, context.facts)
    simplifier.sweeper.sweep()
    if context.rewrites[context.pass_name] != before:
        context.facts.model.forget_expressions()


class _Simplifier:
    def __init__(self, context: PassContext) -> None:
        self.context = context
        self.sweeper = Sweeper(context)
        self._absorbable: dict[Value, Application] = {}
        self._seen: set[Op] = set()

    def visit(self, block: Block, facts: Facts) -> None:
        for op in block.ops():
            if op.has(AFFINE_OPERANDS):
                self._simplify(op, facts)
            if op.definition.integer is not None and op.has(AFFINE_OPERANDS | CONSTANT):
                self._define(op)
            if not op.has(ISOLATED) or op.definition.forwarded is not None:
                for index, region in enumerate(op.regions):
                    for inner in region.blocks:
                        self.visit(inner, facts.inside(op, index))

    def _simplify(self, op: Op, facts: Facts) -> None:
        uses = _uses(op)
        if not any(self._may_improve(use) for use in uses):
            return
        self.context.solver.restart_clock()
        try:
            new = MapRewriter(op, uses, self._absorbable, facts).rewritten()
        except (UndecidedError, LimitError) as error:
            if self.context.explain:
                self.context.note_miss(op, f"kept: {error}")
            return
        old = [use.application for use in uses]
        if new != old:
            self._note(op, _change(old, new))
            self.sweeper.suspect_definitions(tuple(v for each in old for v in each.operands))
            _install(op, old, new)

    def _may_improve(self, use: Use) -> bool:
        attribute, operands = use.application.attribute, use.application.operands
        if (use.sign and len(attribute.results) > 1) or len(set(operands)) < len(operands):
            return True
        if any(value in self._absorbable for value in operands):
            return True
        return atoms_of(attribute.expressions()).keys() != set(attribute.names)

    def _define(self, op: Op) -> None:
        """Offer a constant or a map of one result to the ops that follow."""
        assert op.definition.integer is not None
        meaning = op.definition.integer(op)
        self._seen.add(op)
        if meaning is None or (op.has(AFFINE_OPERANDS) and op.extra_attributes()):
            return
        how, application = meaning
        if len(application.attribute.results) > 1 or not self._follows_its_operands(op):
            return
        if _is_identity(application) and self._bypass(op):
            return
        if how == EXACTLY:
            self._absorbable[op.results[0]] = application
        elif _suits_apply(application):
            self._define(self._as_apply(op, application))

    def _follows_its_operands(self, op: Op) -> bool:
        """In a graph region it need not, and composing a cycle would never end."""
        sources = [value.op for value in op.operands if value.op is not None]
        maps = [s for s in sources if s.has(AFFINE_OPERANDS) and s.definition.integer is not None]
        return op not in maps and self._seen.issuperset(maps)

    def _bypass(self, op: Op) -> bool:
        result, operand, boundary = op.results[0], op.operands[0], boundary_of(op)
        if not result.use_count or (is_valid_symbol(result) and not is_valid_symbol(operand)):
            return False
        if boundary is not None and (operand.op or operand.parent_op()) is not boundary.parent:
            return False  # an unknown op may make symbols of the values defined directly in it
        self._note(op, f"removed: it is {operand.name}")
        edit.replace_all_uses(result, operand)
        self.sweeper.erase(op)
        return True

    def _as_apply(self, op: Op, application: Application) -> Op:
        assert op.parent is not None
        made = new_apply(op, application, op.results[0].name)
        self._note(op, "replaced by affine.apply: it has one result")
        edit.move(made, op.parent, op.next)
        edit.replace_all_uses(op.results[0], made.results[0])
        edit.erase(op)
        return made

    def _note(self, op: Op, message: str) -> None:
        self.context.count_rewrite()
        if self.context.explain:
            self.context.note_rewrite(op, message)


def _uses(op: Op) -> list[Use]:
    found, definition = applications(op), op.definition
    if definition.ranges is not None:
        return [Use(bound, 1 if index % 2 else -1) for index, bound in enumerate(found)]
    if definition.effects is not None:  # a vector of several axes has no subscript among them
        subscript = affine_attribute_of(op, "map")
        found = [Application(subscript, op.operands[len(op.operands) - len(subscript.names) :])]
    meaning = None if definition.integer is None else definition.integer(op)
    sign = 0 if meaning is None else {MINIMUM: 1, MAXIMUM: -1}.get(meaning[0], 0)
    return [Use(application, sign) for application in found]


def _install(op: Op, old: list[Application], new: list[Application]) -> None:
    if op.definition.ranges is not None:
        loops = enumerate(op.definition.ranges(op))
        set_ranges(op, [Range(r.counter, new[2 * k], new[2 * k + 1], r.step) for k, r in loops])
    elif op.definition.condition is not None:
        edit.set_attribute(op, "condition", new[0].attribute)
        edit.set_operands(op, new[0].operands + op.operands[len(old[0].operands) :])
    else:
        others = op.operands[: len(op.operands) - len(old[0].operands)]
        edit.set_attribute(op, "map", new[0].attribute)
        edit.set_operands(op, others + new[0].operands)


def _is_identity(application: Application) -> bool:
    attribute = application.attribute
    only = positional("d" if attribute.dim_count else "s", 0)
    return len(application.operands) == 1 and attribute.results == [only]


def _suits_apply(application: Application) -> bool:
    """`affine.min` takes a loop counter for a symbol, but `affine.apply` does not."""
    return all(map(is_valid_symbol, application.operands[application.attribute.dim_count :]))


def _change(old: list[Application], new: list[Application]) -> str:
    before, after = ([e for a in side for e in a.attribute.expressions()] for side in (old, new))
    kept = {value for application in new for value in application.operands}
    gone = dict.fromkeys(v.name for each in old for v in each.operands if v not in kept)
    parts = [f"no longer uses {', '.join(gone)}"] if gone else []
    for noun, saved in (
        ("divider", cost(before) - cost(after)),
        ("bound", len(before) - len(after)),
    ):
        parts += [f"{count(saved, noun)} fewer"] if saved > 0 else []
    return f"simplified: {'; '.join(parts) or 'the same value, in fewer terms'}"
