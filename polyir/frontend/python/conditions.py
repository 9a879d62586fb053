"""Conditions, and the affine.if and scf.if ops that branch on them.

A condition is a bool, a Test, a Not or an And. Each Test keeps the ops that compute it, and
they are placed where Python would evaluate it: that is what makes `and` and `or` short-circuit.
"""

from __future__ import annotations

import operator
from dataclasses import dataclass
from functools import reduce
from typing import Any

from polyir.frontend.types import ScalarType, index
from polyir.frontend.values import (
    BOOL,
    Affine,
    Extremum,
    Lookup,
    Value,
    common_type,
    covering,
    exact_type,
    is_number,
    settled,
    type_of,
    with_operands,
)
from polyir.frontend.writer import Writer, indented

# A condition that one affine.if cannot state repeats a branch, up to this many lines.
_MOST_REPEATED = 400
_MIRRORED = {"gt": "lt", "ge": "le"}


@dataclass(frozen=True)
class Test:
    """After `lines`, holds if `flag` does; or, without one, if all the constraints do."""

    lines: tuple[str, ...] = ()
    constraints: tuple[tuple[Affine, str], ...] = ()
    flag: Value | None = None


@dataclass(frozen=True)
class Not:
    operand: Condition


@dataclass(frozen=True)
class And:
    left: Condition
    right: Condition


Condition = bool | Test | Not | And


@dataclass(frozen=True)
class Arm:
    """A branch's ops, and the values that it yields."""

    lines: list[str]
    values: list[Value]


def negation(condition: Condition) -> Condition:
    if isinstance(condition, bool):
        return not condition
    if isinstance(condition, Test) and [sign for _, sign in condition.constraints] == [">="]:
        opposite = Affine((), -1).plus(condition.constraints[0][0], -1)
        return Test(condition.lines, ((opposite, ">="),))
    return condition.operand if isinstance(condition, Not) else Not(condition)


def conjunction(left: Condition, right: Condition) -> Condition:
    if isinstance(left, bool):
        return left and right
    if right is True:
        return left
    if isinstance(left, And):
        return And(left.left, conjunction(left.right, right))
    is_simple = isinstance(right, Test) and right.constraints and not right.lines
    if is_simple and isinstance(left, Test) and isinstance(right, Test) and left.constraints:
        return Test(left.lines, left.constraints + right.constraints)
    return And(left, right)


def disjunction(left: Condition, right: Condition) -> Condition:
    return negation(conjunction(negation(left), negation(right)))


def after(lines: list[str], condition: Condition) -> Condition:
    """The condition, with ops that run before it."""
    if not lines:
        return condition
    if isinstance(condition, bool):
        return And(Test(tuple(lines)), condition)
    if isinstance(condition, Not):
        return Not(after(lines, condition.operand))
    if isinstance(condition, And):
        return And(after(lines, condition.left), condition.right)
    return Test((*lines, *condition.lines), condition.constraints, condition.flag)


def comparison(out: Writer, relation: str, left: Any, right: Any) -> Condition:
    """`relation` is lt, le, gt, ge, eq or ne. Integers and fixed point compare exactly."""
    if not any(isinstance(x, Value | Affine | Extremum | Lookup) for x in (left, right)):
        return bool(getattr(operator, relation)(left, right))
    type_ = settled(common_type(left, right))
    if (affine := _affine_comparison(out, relation, left, right)) is not None:
        return affine
    if type_.kind == "float":
        predicate = "une" if relation == "ne" else f"o{relation}"
    else:
        if not type_.signed and index in (type_of(left), type_of(right)):
            type_ = covering(exact_type(left), exact_type(right))
        predicate = relation if relation in ("eq", "ne") else "us"[type_.signed] + relation
    with out.block() as lines:
        flag = out.test(predicate, out.convert(left, type_), out.convert(right, type_))
    return Test(tuple(lines), flag=flag)


def _affine_comparison(out: Writer, relation: str, left: Any, right: Any) -> Condition | None:
    if not any(isinstance(each, Affine | Extremum) for each in (left, right)) and not all(
        is_number(x) or (isinstance(x, Value) and out.outermost.get(x.name) and x.type.width <= 32)
        for x in (left, right)
    ):
        return None
    first, second = (x if isinstance(x, Extremum) else out.affine(x) for x in (left, right))
    if first is None or second is None:
        return None
    return _constrained(relation, first, second)


def _constrained(relation: str, left: Affine | Extremum, right: Affine | Extremum) -> Condition:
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
    if relation == "eq":
        gap = left.plus(right, -1)
        return Test((), ((gap, "=="),)) if gap.terms else gap.constant == 0
    gap = right.plus(left, -1).plus(Affine((), -(relation == "lt")))
    return Test((), ((gap, ">="),)) if gap.terms else gap.constant >= 0


def flag_of(out: Writer, condition: Condition) -> Value:
    """Compute the condition as an i1."""
    if isinstance(condition, bool):
        return out.convert(condition, BOOL)
    if isinstance(condition, Not):
        return out.op("xori", BOOL, flag_of(out, condition.operand), True)
    if isinstance(condition, Test) and condition.flag:
        out.lines += condition.lines
        return condition.flag
    first, rest = (
        (condition, True) if isinstance(condition, Test) else (condition.left, condition.right)
    )
    with out.block() as lines:
        flag = flag_of(out, rest)
    return branch(out, first, Arm(lines, [flag]), Arm([], [out.convert(False, BOOL)]))[0]


def branch(out: Writer, condition: Condition, then: Arm, otherwise: Arm) -> list[Value]:
    """Run one arm or the other, and give what it yields."""
    if isinstance(condition, bool):
        arm = then if condition else otherwise
        out.lines += arm.lines
        return arm.values
    if isinstance(condition, Not):
        return branch(out, condition.operand, otherwise, then)
    if isinstance(condition, And):
        if len(otherwise.lines) > (_MOST_REPEATED if _has_affine(condition) else 0):
            return branch(out, Test(flag=flag_of(out, condition)), then, otherwise)
        with out.block() as lines:
            values = branch(out, condition.right, then, otherwise)
        return branch(out, condition.left, Arm(lines, values), otherwise)
    out.lines += condition.lines
    if condition.flag:
        dialect, head = "scf", f"scf.if {condition.flag.name}"
    elif condition.constraints:
        parts = with_operands([f"{gap} {sign} 0" for gap, sign in condition.constraints])
        dialect, head = "affine", "affine.if affine_set<{} : {}>{}".format(*parts)
    else:
        return branch(out, True, then, otherwise)
    results, prefix, suffix = results_of(out, [value.type for value in then.values])
    out.lines += [f"{prefix}{head}{suffix} {{", *region(dialect, then)]
    if results or otherwise.lines:
        out.lines += ["} else {", *region(dialect, otherwise)]
    out.lines.append("}")
    return results


def _has_affine(condition: Condition) -> bool:
    if isinstance(condition, And):
        return _has_affine(condition.left) or _has_affine(condition.right)
    if isinstance(condition, Not):
        return _has_affine(condition.operand)
    return isinstance(condition, Test) and bool(condition.constraints)


def results_of(out: Writer, types: list[ScalarType]) -> tuple[list[Value], str, str]:
    """An op's results, the text that names them, and the text that gives their types."""
    results = [Value(out.fresh(), type_) for type_ in types]
    if not results:
        return [], "", ""
    names = ", ".join(value.name for value in results)
    return results, f"{names} = ", f" -> ({', '.join(type_.mlir for type_ in types)})"


def listed(values: list[Value]) -> str:
    """As the operands of a terminator."""
    names, types = ", ".join(v.name for v in values), ", ".join(v.type.mlir for v in values)
    return f" {names} : {types}" if values else ""


def region(dialect: str, arm: Arm) -> list[str]:
    return indented(arm.lines + [f"{dialect}.yield{listed(arm.values)}"] * bool(arm.values))
