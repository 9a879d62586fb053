"""`raise-affine`: turns `scf` loops and guards, and plain loads and stores, into affine ops.

All is decided on the function as it was, where each `nsw` still tells what it knows. Only then
are the ops replaced, from the outside in.
"""

from __future__ import annotations

from typing import NamedTuple

from polyir.affine.conditions import Constraint, all_of, at_least
from polyir.affine.expr import ZERO, Expr
from polyir.analysis.values.affine_rules import symbol_at_risk
from polyir.analysis.values.facts import Facts
from polyir.analysis.values.integer_model import IntegerModel
from polyir.analysis.values.to_affine_map import LARGEST_SAFE, MapSpeller
from polyir.dialects.affine import build as affine
from polyir.dialects.arith import build as arith
from polyir.dialects.hcl.marks import has_only_marks
from polyir.ir.core import Application, Block, LoopRoles, Op, Value
from polyir.ir.editing.builder import OpBuilder
from polyir.ir.syntax import types_of
from polyir.ir.traits import AFFINE_OPERANDS, BRANCHING, LOAD, OPAQUE_OP, STORE
from polyir.ir.types import INDEX, MEMREF
from polyir.simplify.context import PassContext, inner_blocks
from polyir.simplify.raise_affine.formulas import GREATEST, LEAST, Formulas
from polyir.simplify.raise_affine.operands import AffineOperands, has_index_form
from polyir.support.errors import LimitError, UndecidedError
from polyir.transform.errors import TransformError
from polyir.transform.loop_attributes import LoopAttributes
from polyir.transform.symbol_roles import demote_symbols, fragile_values


class _LoopPlan(NamedTuple):
    lower: list[Expr]
    upper: list[Expr]
    step: int


class _GuardPlan(NamedTuple):
    constraints: list[Constraint]
    is_negated: bool


class _AccessPlan(NamedTuple):
    subscripts: list[Expr]


def raise_affine(scope: Op, context: PassContext) -> None:
    """Replace each loop, guard, load and store by an affine one, if that is provably the same."""
    raiser = _Raiser(scope, context)
    for block in scope.blocks():
        raiser.plan(block, context.facts)
    if raiser.apply():
        with context.rewriter.cleaning_up():
            demote_symbols(scope, context.rewriter)


class _Raiser:
    def __init__(self, scope: Op, context: PassContext) -> None:
        self._context, self._rewriter = context, context.rewriter
        self._attributes = LoopAttributes(scope, context.rewriter)
        self._operands = AffineOperands(context.rewriter, fragile_values(scope))
        self._leaves = IntegerModel()  # It only numbers the values that the new maps take.
        self._plans: dict[Op, _LoopPlan | _GuardPlan | _AccessPlan] = {}

    def plan(self, block: Block, facts: Facts) -> None:
        """Decide the fate of the ops in a block, at any depth."""
        for op in block.ops():
            if not op.has(AFFINE_OPERANDS | OPAQUE_OP):
                try:
                    self._plan_op(op, facts)
                except (TransformError, UndecidedError, LimitError) as error:
                    self._context.missed(op, f"not raised: {error}")
            for inner, inner_facts in inner_blocks(op, facts, only_with_guards=False):
                self.plan(inner, inner_facts)

    def _plan_op(self, op: Op, facts: Facts) -> None:
        roles = op.loop()
        if roles is not None and not roles.is_parallel and len(roles.inits) == len(op.results):
            self._plans[op] = self._plan_loop(op, roles, facts)
            self._operands.counters.update(roles.variables)
        elif op.has(BRANCHING):
            self._require_replaceable(op, not op.extra_attributes(), op.results)
            formulas = self._formulas(op, op.operands, facts)
            self._plans[op] = _GuardPlan(*formulas.constraints(op.operands[0]))
        elif op.has(LOAD | STORE) and op.definition.vector_form is not None:
            memref, *indices = op.operands[op.has(STORE) :]
            is_known = has_only_marks(op) and op.attributes == op.extra_attributes()
            self._require_replaceable(op, is_known, ())
            if memref.type.kind != MEMREF:
                raise TransformError(f"the type of {memref.name} is not known")
            formulas = self._formulas(op, tuple(indices), facts)
            self._plans[op] = _AccessPlan([formulas.exprs(index)[0] for index in indices])

    def _formulas(self, op: Op, values: tuple[Value, ...], facts: Facts) -> Formulas:
        self._context.work_on(op)
        return Formulas(op, values, facts, self._operands, self._leaves)

    def _require_replaceable(self, op: Op, is_known: bool, values: tuple[Value, ...]) -> None:
        if not is_known:
            raise TransformError("it has an attribute whose meaning is unknown")
        if op.regions and op.results and op.source.version.has_bare_maps:
            raise TransformError("this file's MLIR may be too old for affine ops with results")
        for value in self._operands.fragile.intersection(values):
            raise TransformError(f"a semi-affine map needs {value.name} to be no dimension")

    def _plan_loop(self, op: Op, roles: LoopRoles, facts: Facts) -> _LoopPlan:
        counter, model = roles.variables[0], facts.model
        ends, step = roles.lower[0].operands + roles.upper[0].operands, model.step_of(roles, 0)
        self._require_replaceable(op, not self._attributes.objection(op), (counter, *op.results))
        if not has_index_form(counter):
            raise TransformError(f"an index cannot stand for a counter of type {counter.type}")
        if step.atoms or not 0 < step.constant <= LARGEST_SAFE:
            raise TransformError("its step is not a positive constant")
        if step.constant > 1 and (symbol := symbol_at_risk(op)) is not None:
            raise TransformError(f"{symbol.name} may not stay a valid affine symbol")
        formulas = self._formulas(op, ends, facts)
        if roles.is_unsigned:
            if not facts.implies(all_of([at_least(model.expr_of(end), ZERO) for end in ends])):
                raise TransformError("it is unsigned, and a bound may have its sign bit set")
        lower, upper = formulas.exprs(ends[0], GREATEST), formulas.exprs(ends[1], LEAST)
        return _LoopPlan(lower, upper, step.constant)

    def apply(self) -> bool:
        """Replace the ops that can be raised, and return whether there are any."""
        for op, plan in self._plans.items():
            if isinstance(plan, _LoopPlan):
                made = self._new_loop(op, plan)
            elif isinstance(plan, _GuardPlan):
                made = self._new_guard(op, plan)
            else:
                made = self._new_access(op, plan)
            for old, new in zip(op.results, made.results, strict=True):
                new.name = old.name
                self._operands.rename(old, new)
            self._rewriter.replace_op(op, made.results)
            self._context.rewrote(op, f"raised to {made.name}")
        return bool(self._plans)

    def _supplied(self, exprs: list[Expr]) -> dict[str, Expr]:
        leaves = self._leaves
        return {
            leaves.variable(value).atoms[0].key: leaves.variable(self._operands.supply(value))
            for value in leaves.values_in(exprs)
        }

    def _map(self, exprs: list[Expr]) -> Application:
        supplied = self._supplied(exprs)
        return MapSpeller(self._leaves).map([expr.substitute(supplied) for expr in exprs])

    def _new_loop(self, op: Op, plan: _LoopPlan) -> Op:
        rewriter, old = self._rewriter, op.entry().arguments
        lower, upper, roles = self._map(plan.lower), self._map(plan.upper), op.loop()
        assert roles is not None
        builder, counter = OpBuilder.after(rewriter, op), Value(old[0].name, INDEX)
        self._leaves.variable(counter)  # Variables are numbered as they come, which orders terms.
        made = affine.loop(
            builder, LoopRoles([counter], [lower], [upper], [plan.step], roles.inits)
        )
        self._attributes.set(made, op.extra_attributes())
        self._operands.rename(old[0], counter)
        new = made.entry().arguments.copy()
        if old[0].type != INDEX:
            name = (
                counter.name if counter.name[1].isdigit() else f"{counter.name}_{old[0].type.key}"
            )
            new[0] = arith.index_cast(builder.at(made.entry()), counter, old[0].type, name)
            rewriter.suspect_definitions((new[0],))
        for carried, successor in zip(old[1:], new[1:], strict=True):
            successor.name = carried.name
        rewriter.replace_values(old, new)
        self._move_body(op.entry(), made.entry())
        return made

    def _new_guard(self, op: Op, plan: _GuardPlan) -> Op:
        supplied = self._supplied([each.expr for each in plan.constraints])
        tested = MapSpeller(self._leaves).set([c.substitute(supplied) for c in plan.constraints])
        made = affine.bare_guard(OpBuilder.after(self._rewriter, op), tested, types_of(op.results))
        for side in (0, 1):
            branch = op.body(side ^ plan.is_negated)
            if branch is not None:
                self._move_body(branch, self._rewriter.ensure_body(made, side))
        return made

    def _move_body(self, old: Block, new: Block) -> None:
        yielded = old.yielded()
        self._rewriter.inline_block(old, new, None)
        affine.end_with_yield(self._rewriter, new, yielded)

    def _new_access(self, op: Op, plan: _AccessPlan) -> Op:
        subscript, builder = self._map(plan.subscripts), OpBuilder.after(self._rewriter, op)
        if op.has(STORE):
            return affine.store(builder, op.operands[0], op.operands[1], subscript, op.attributes)
        loaded = affine.load(builder, op.operands[0], subscript, op.attributes, "%0")
        assert loaded.op is not None
        return loaded.op
