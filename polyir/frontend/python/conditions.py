"""Conditions, and the affine.if and scf.if ops that branch on them.

A condition is a bool, a Test, a Not or an And. Each Test keeps the ops that compute it, and
they are placed where Python would evaluate it: that is what makes `and` and `or` short-circuit.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

from polyir.affine.conditions import Constraint
from polyir.dialects.affine import build as affine
from polyir.dialects.scf import build as scf
from polyir.frontend.builder import TypedBuilder
from polyir.frontend.promotion import BOOL, common_type, covering, exact_type, settled, type_of
from polyir.frontend.ranges import MODERATE, magnitude
from polyir.frontend.types import Kind, index
from polyir.frontend.values import AffineForm, Extremum, Symbolic, TypedValue, is_number, parts_of
from polyir.ir.core import Block, Op, Value
from polyir.ir.nesting import line_count

# A condition that one affine.if cannot state repeats a branch, up to this many lines.
_MOST_REPEATED = 400
_MIRRORED = {"gt": "lt", "ge": "le"}


@dataclass(frozen=True)
class Test:
    """A condition that runs `ops`, and then tests `flag` or, without one, all the constraints."""

    ops: tuple[Op, ...] = ()
    constraints: tuple[Constraint, ...] = ()
    flag: TypedValue | None = None


@dataclass(frozen=True)
class Not:
    """The negation of a condition."""

    operand: Condition


@dataclass(frozen=True)
class And:
    """A conjunction, whose right side is evaluated only if its left side holds."""

    left: Condition
    right: Condition


Condition = bool | Test | Not | And


@dataclass(frozen=True)
class Arm:
    """The ops of a branch, in a detached block, and the values that it yields."""

    block: Block
    values: list[TypedValue]


def negation(condition: Condition) -> Condition:
    """Return `not condition`."""
    if isinstance(condition, bool):
        return not condition
    if isinstance(condition, Test) and len(condition.constraints) == 1:
        if isinstance(opposite := condition.constraints[0].negated(), Constraint):
            return Test(condition.ops, (opposite,))
    return condition.operand if isinstance(condition, Not) else Not(condition)


def conjunction(left: Condition, right: Condition) -> Condition:
    """Return `left and right`, as one Test if one affine.if can state both."""
    if isinstance(left, bool):
        return left and right
    if right is True:
        return left
    if isinstance(left, And):
        return And(left.left, conjunction(left.right, right))
    if isinstance(left, Test) and isinstance(right, Test):
        if left.constraints and right.constraints and not right.ops:
            return Test(left.ops, left.constraints + right.constraints)
    return And(left, right)


def disjunction(left: Condition, right: Condition) -> Condition:
    """Return `left or right`."""
    return negation(conjunction(negation(left), negation(right)))


def after(block: Block, condition: Condition) -> Condition:
    """Return the condition, with the ops of `block` to run before it."""
    if block.is_empty():
        return condition
    if isinstance(condition, bool):
        return And(Test(tuple(block.ops())), condition)
    if isinstance(condition, Not):
        return Not(after(block, condition.operand))
    if isinstance(condition, And):
        return And(after(block, condition.left), condition.right)
    return Test((*block.ops(), *condition.ops), condition.constraints, condition.flag)


def comparison(out: TypedBuilder, relation: str, left: Any, right: Any) -> Condition:
    """Compare by lt, le, gt, ge, eq or ne. Integers and fixed-point numbers compare exactly."""
    if not any(isinstance(x, Symbolic) for x in (left, right)):
        return bool(getattr(operator, relation)(left, right))
    type_ = settled(common_type(left, right))
    has_form = isinstance(left, AffineForm) or isinstance(right, AffineForm)
    if has_form or (_is_size(out, left) and _is_size(out, right)):
        first, second = out.form(left), out.form(right)
        if first and second and (sides := _subtractable(out, first, second)):
            return _constrained(relation, *sides)
    if type_.kind == Kind.FLOAT:
        predicate = "une" if relation == "ne" else f"o{relation}"
    else:
        if not type_.signed and index in (type_of(left), type_of(right)):
            type_ = covering(exact_type(left), exact_type(right))
        predicate = relation if relation in ("eq", "ne") else "us"[type_.signed] + relation
    with out.block() as block:
        flag = out.test(predicate, out.convert(left, type_), out.convert(right, type_))
    return after(block, Test(flag=flag))


def _subtractable(
    out: TypedBuilder, left: AffineForm, right: AffineForm
) -> tuple[AffineForm, AffineForm] | None:
    """Return sides that compare as these do, and whose differences stay within 64 bits."""

    def is_safe() -> bool:
        gaps = [first.minus(second) for first in parts_of(left) for second in parts_of(right)]
        gaps = [gap.scaled(sign).shifted(-1) for gap in gaps if gap.atoms for sign in (-1, 1)]
        return not out.ranges.may_overflow(left, right, *gaps)

    if not is_safe() and magnitude(out.ranges.span(left)) < MODERATE:
        right = out.clamped(right)
    elif not is_safe() and magnitude(out.ranges.span(right)) < MODERATE:
        left = out.clamped(left)
    return (left, right) if is_safe() else None


def _is_size(out: TypedBuilder, operand: Any) -> bool:
    """Return whether it is constant, or follows from parameters and cannot overflow an index."""
    if isinstance(operand, TypedValue):
        return out.outermost.get(operand.value, False) and operand.type.width <= 32
    return is_number(operand)


def _constrained(relation: str, left: AffineForm, right: AffineForm) -> Condition:
    if relation in _MIRRORED:
        return _constrained(_MIRRORED[relation], right, left)
    if relation == "ne":
        return negation(_constrained("eq", left, right))
    if relation == "eq" and (isinstance(left, Extremum) or isinstance(right, Extremum)):
        return conjunction(_constrained("le", left, right), _constrained("le", right, left))
    if isinstance(left, Extremum):
        parts = [_constrained(relation, part, right) for part in left.parts]
        return reduce(conjunction if left.kind == "max" else disjunction, parts)
    if isinstance(right, Extremum):
        parts = [_constrained(relation, left, part) for part in right.parts]
        return reduce(conjunction if right.kind == "min" else disjunction, parts)
    gap = left.minus(right) if relation == "eq" else right.minus(left).shifted(-(relation == "lt"))
    if gap.atoms:
        return Test(constraints=(Constraint(gap, relation == "eq"),))
    return gap.constant == 0 if relation == "eq" else gap.constant >= 0


def flag_of(out: TypedBuilder, condition: Condition) -> TypedValue:
    """Compute the condition as an i1."""
    if isinstance(condition, bool):
        return out.convert(condition, BOOL)
    if isinstance(condition, Not):
        return out.op("xori", BOOL, flag_of(out, condition.operand), True)
    if isinstance(condition, Test) and condition.flag:
        for op in condition.ops:
            out.builder.insert(op)
        return condition.flag
    both = And(condition, True) if isinstance(condition, Test) else condition
    then = _arm(out, lambda: [flag_of(out, both.right)])
    return branch(out, both.left, then, _arm(out, lambda: [flag_of(out, False)]))[0]


def branch(out: TypedBuilder, condition: Condition, then: Arm, otherwise: Arm) -> list[TypedValue]:
    """Build the guards that run one arm or the other, and return what that arm yields."""
    if isinstance(condition, bool):
        return _copy(out, then if condition else otherwise)
    if isinstance(condition, Not):
        return branch(out, condition.operand, otherwise, then)
    if isinstance(condition, And):
        if line_count(otherwise.block.ops()) > (_MOST_REPEATED if _has_affine(condition) else 0):
            return branch(out, Test(flag=flag_of(out, condition)), then, otherwise)
        inner = _arm(out, lambda: branch(out, condition.right, then, otherwise))
        return branch(out, condition.left, inner, otherwise)
    for op in condition.ops:
        out.builder.insert(op)
    types = tuple(each.type.ir_type for each in then.values)
    if condition.flag:
        guard = scf.bare_guard(out.builder, condition.flag.value, types)
    elif condition.constraints:
        guard = affine.bare_guard(out.builder, out.set(list(condition.constraints)), types)
    else:
        return _copy(out, then)
    for side, arm in enumerate((then, otherwise)):
        if types or not arm.block.is_empty():
            with out.block(out.builder.rewriter.ensure_body(guard, side)):
                out.end_with_yield(_copy(out, arm))
    return out.results(guard, [each.type for each in then.values])


def _arm(out: TypedBuilder, build: Callable[[], list[TypedValue]]) -> Arm:
    with out.block() as block:
        return Arm(block, build())


def _copy(out: TypedBuilder, arm: Arm) -> list[TypedValue]:
    """Insert a copy of an arm, which several guards may need, and return what the copy yields."""
    copies: dict[Value, Value] = {}
    for op in arm.block.ops():
        out.builder.clone(op, copies)
    return [replace(each, value=copies.get(each.value, each.value)) for each in arm.values]


def _has_affine(condition: Condition) -> bool:
    if isinstance(condition, And):
        return _has_affine(condition.left) or _has_affine(condition.right)
    if isinstance(condition, Not):
        return _has_affine(condition.operand)
    return isinstance(condition, Test) and bool(condition.constraints)
