"""Loops' bounds as expressions over the program's own values, and new ops made from such."""

from __future__ import annotations

import re
from typing import NamedTuple

from polyir.affine.conditions import Constraint, at_least, conjunction, less_than
from polyir.affine.expr import MOD, ZERO, Expr, combine, constant, from_atom
from polyir.affine.solve.solver import Solver
from polyir.analysis.loops.nest import is_within
from polyir.analysis.values.facts import Facts
from polyir.analysis.values.integer_model import IntegerModel
from polyir.analysis.values.loop_view import enclosing
from polyir.analysis.values.to_affine_map import as_map, as_set, atoms_of
from polyir.dialects.affine import build
from polyir.dialects.affine.loops import AFFINE_FOR
from polyir.dialects.affine.ops import AFFINE_IF
from polyir.hls.errors import ScheduleError
from polyir.ir import edit
from polyir.ir.core import (
    AFFINE_OPERANDS,
    CONSTANT,
    EXACTLY,
    MAY_DIVERGE,
    MAY_TRAP,
    NO_EFFECTS,
    SIZE_OF,
    Application,
    Block,
    Op,
    Range,
    Value,
    line_of,
)
from polyir.ir.syntax import types_of
from polyir.ir.types import INDEX


class Span(NamedTuple):
    """`counter` runs from the largest of `lower` to below the smallest of `upper`."""

    counter: Expr
    lower: list[Expr]
    upper: list[Expr]
    step: int

    @property
    def key(self) -> str:
        return self.counter.atoms[0].key

    def limits(self) -> list[Constraint]:
        starts = [at_least(self.counter, start) for start in self.lower]
        return starts + [less_than(self.counter, end) for end in self.upper]

    def stride(self) -> list[Constraint]:
        """That it is a whole number of steps from the start, if there is only one."""
        if self.step == 1 or len(self.lower) > 1:
            return []
        gone = self.counter.minus(self.lower[0])
        return [Constraint(combine(MOD, gone, constant(self.step)), True)]

    def within(self, facts: Facts) -> Facts:
        return facts.assuming(conjunction(self.limits() + self.stride()))

    def substitute(self, values: dict[str, Expr]) -> Span:
        lower, upper = ([e.substitute(values) for e in side] for side in (self.lower, self.upper))
        return Span(self.counter.substitute(values), lower, upper, self.step)


def body_of(op: Op) -> Block:
    return op.regions[0].blocks[0]


def statements(block: Block) -> list[Op]:
    return [op for op in block.ops() if op is not block.terminator()]


def is_pure(op: Op) -> bool:
    return op.has(NO_EFFECTS) and not op.has(MAY_DIVERGE) and not op.regions


def described(op: Op) -> str:
    return f"the {op.name} on line {line_of(op)}"


def move_before(op: Op, anchor: Op) -> None:
    assert anchor.parent is not None
    edit.move(op, anchor.parent, anchor)


def mentions(exprs: list[Expr], spans: list[Span]) -> bool:
    return not atoms_of(exprs).keys().isdisjoint([span.key for span in spans])


def divides(exprs: list[Expr]) -> bool:
    return any(atom.operands for atom in atoms_of(exprs).values())


def extreme(expr: Expr, sign: int, spans: list[Span]) -> Expr:
    """A bound above (sign 1) or below `expr` for all iterations of a nest, without its counters."""
    by_key, found = {span.key: span for span in spans}, constant(expr.constant)
    for atom, factor in zip(expr.atoms, expr.coefficients, strict=True):
        side, part = sign if factor > 0 else -sign, from_atom(atom)
        if atom.key in by_key:
            span = by_key[atom.key]
            ends = [end.shifted(-1) for end in span.upper] if side > 0 else span.lower
            part = min([extreme(end, side, spans) for end in ends], key=lambda e: len(e.atoms))
        elif mentions([part], spans):
            dividend = extreme(atom.operands[0], side, spans)
            if atom.divisor and atom.kind == MOD:
                part = constant(atom.divisor - 1) if side > 0 else ZERO
            elif atom.divisor and not dividend.atoms:
                part = combine(atom.kind, dividend, atom.operands[1])
            else:
                raise ScheduleError("a bound divides or multiplies a counter of unknown range")
        found = found.plus(part, factor)
    return found


class Frame:
    """Work on one loop, `origin`.

    Unlike the analyses, it sees through constants and `affine.apply` alone, so each variable is
    a value that an affine op may take.
    """

    def __init__(self, origin: Op, solver: Solver) -> None:
        self.origin, self.model = origin, IntegerModel()
        self.facts = Facts(self.model, solver, [], True)
        self.around: list[Span] = []
        for owner, region in enclosing(origin):
            if owner.definition is AFFINE_FOR:
                self.around.append(self.span(owner))
                self.facts = self.around[-1].within(self.facts)
            elif owner.definition is AFFINE_IF:
                condition = conjunction(self.constraints(owner))
                self.facts = self.facts.assuming(condition.negated() if region else condition)

    def _expr(self, value: Value) -> Expr:
        op, meaning = value.op, self.model.meaning(value)
        if op and meaning and meaning[0] == EXACTLY and op.has(AFFINE_OPERANDS | CONSTANT):
            return self._results(meaning[1])[0]
        return self.model.variable(value)

    def _arguments(self, application: Application) -> dict[str, Expr]:
        return application.attribute.bind([self._expr(value) for value in application.operands])

    def _results(self, application: Application) -> list[Expr]:
        arguments = self._arguments(application)
        return [result.substitute(arguments) for result in application.attribute.results]

    def constraints(self, guard: Op) -> list[Constraint]:
        assert guard.definition.condition is not None
        condition = guard.definition.condition(guard)
        arguments = self._arguments(condition)
        return [part.substitute(arguments) for part in condition.attribute.constraints]

    def span(self, loop: Op) -> Span:
        assert loop.definition.ranges is not None
        (own,) = loop.definition.ranges(loop)
        lower, upper = self._results(own.lower), self._results(own.upper)
        return Span(self._expr(own.counter), lower, upper, own.step)

    def values_in(self, exprs: list[Expr]) -> list[Value]:
        atoms = atoms_of(exprs)
        return [self.model.values[key] for key in atoms if not atoms[key].operands]

    def hoist_operands(self, exprs: list[Expr]) -> None:
        """Make what they use, counters apart, available before the loop."""
        for value in self.values_in(exprs):
            if value.op is not None:
                self._hoist(value)

    def _hoist(self, value: Value) -> None:
        if not is_within(value, self.origin):
            return
        op, meaning = value.op, self.model.meaning(value)
        is_size = meaning is not None and meaning[0] == SIZE_OF
        if op is None or not is_pure(op) or (op.has(MAY_TRAP) and not is_size):
            raise ScheduleError(f"a bound depends on {value.name}, which changes within the nest")
        for operand in op.operands:
            self._hoist(operand)
        move_before(op, self.origin)

    def new_counter(self, name: str) -> Expr:
        spelled = re.sub(r"\W", "_", name.removeprefix("%"), flags=re.ASCII)
        is_valid = spelled.isdigit() or spelled.isidentifier()
        return self.model.variable(Value(("%" if is_valid else "%_") + spelled, INDEX))

    def range_of(self, span: Span) -> Range:
        lower, upper = as_map(span.lower, self.model), as_map(span.upper, self.model)
        return Range(self.model.values[span.key], lower, upper, span.step)

    def new_loop(self, span: Span, carried: tuple[Value, ...]) -> Op:
        return build.new_loop(AFFINE_FOR, self.origin, self.range_of(span), carried)

    def new_guard(self, constraints: list[Constraint], otherwise: tuple[Value, ...] = ()) -> Op:
        """It gives `otherwise` if it fails. Its first branch is left to fill."""
        condition = as_set(constraints, self.model)
        guard = build.new_guard(self.origin, condition, types_of(otherwise))
        if otherwise:
            build.end_with_yield(edit.ensure_body(guard, 1), otherwise)
        return guard

    def value_of(self, expr: Expr, name: str, block: Block, before: Op | None) -> Value:
        application = as_map([expr], self.model)
        if application.operands and expr == self.model.variable(application.operands[0]):
            return application.operands[0]
        op = build.new_apply(self.origin, application, name)
        edit.move(op, block, before)
        return op.results[0]
