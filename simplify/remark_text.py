"""Conditions, points and conflicts in the words of the user's program."""

from __future__ import annotations

from polyir.affine.conditions import AllOf, Condition, Constraint, Junction, all_of, sides
from polyir.affine.expr import Expr
from polyir.affine.isl.text import decimal
from polyir.affine.notation.mlir import write_expr
from polyir.affine.solve.solver import Point, is_genuine
from polyir.analysis.memory.conflicts import Cause, Hazard
from polyir.analysis.values.facts import Facts
from polyir.analysis.values.integer_model import IntegerModel
from polyir.ir.core import describe_op
from polyir.support.errors import UndecidedError

_MAX_LENGTH = 300


def describe_condition(condition: Condition, model: IntegerModel) -> str:
    """Return a condition in the names of the program's values, cut short if it is long."""
    text = _condition_text(condition, _names(condition, model))
    return text if len(text) <= _MAX_LENGTH else text[:_MAX_LENGTH] + "..."


def describe_expr(expr: Expr, model: IntegerModel) -> str:
    """Return an expression in the names of the program's values, cut short if it is long."""
    text = write_expr(expr, _names(Constraint(expr, False), model))
    return text if len(text) <= _MAX_LENGTH else text[:_MAX_LENGTH] + "..."


def _names(condition: Condition, model: IntegerModel) -> dict[str, str]:
    return {key: model.values[key].name for key in condition.variables()}


def _condition_text(condition: Condition, names: dict[str, str]) -> str:
    if isinstance(condition, Constraint):
        left, relation, right = sides(condition)
        if not left.atoms and not right.atoms:
            left, right = condition.expr, left
        return f"{write_expr(left, names)} {relation} {write_expr(right, names)}"
    assert isinstance(condition, Junction)
    every = isinstance(condition, AllOf)
    parts = [
        f"({_condition_text(part, names)})" if part.depth() else _condition_text(part, names)
        for part in condition.parts
    ]
    return (" and " if every else " or ").join(parts) or ("true" if every else "false")


def describe_proof(impossible: Condition, facts: Facts) -> str:
    """Return `, given ...` with as few facts as rule out `impossible`, if any is needed."""
    known = all_of(facts.model.with_axioms([impossible, *facts.conditions])[1:])
    needed = list(known.parts) if isinstance(known, AllOf) else [known]
    try:
        for index in range(len(needed) - 1, -1, -1):
            if facts.solver.find_point([impossible, *needed[:index], *needed[index + 1 :]]) is None:
                del needed[index]
    except UndecidedError:
        pass  # The facts that are left still prove it.
    return f", given {describe_condition(all_of(needed), facts.model)}" if needed else ""


def named_point(point: Point, model: IntegerModel) -> dict[str, int]:
    """Return a point by the names of the program's values."""
    keys = sorted([key for key in point if key in model.values], key=lambda key: int(key[1:]))
    return {model.values[key].name: point[key] for key in keys}


def describe_point(point: dict[str, int]) -> str:
    """Return text such as `%i = 0, %j = 3`."""
    return ", ".join([f"{name} = {decimal(value)}" for name, value in point.items()])


def describe_sides(condition: Condition, facts: Facts) -> tuple[str, dict[str, dict[str, int]]]:
    """Return words, and witnesses, for a point on each side of an undecided guard."""
    witnesses: dict[str, dict[str, int]] = {}
    for label, side in (("true", condition), ("false", condition.negated())):
        point = facts.point_where(side)
        assert point is not None
        point = point.copy()
        if not is_genuine([*facts.conditions, side], point):
            return "it multiplies or divides by a value, which is not affine", {}
        witnesses[label] = named_point(point, facts.model)
    text = " and ".join([f"{label} at {describe_point(p)}" for label, p in witnesses.items()])
    if facts.exact:
        return f"it is {text}", witnesses
    return f"as far as its affine surroundings tell, it is {text}", witnesses


def describe_conflict(conflict: Hazard, model: IntegerModel) -> str:
    """Return why two ops must keep their order."""
    first, second = describe_op(conflict.first), describe_op(conflict.second)
    if conflict.cause == Cause.USES_VALUE:
        return f"{second} uses a result of {first}"
    if conflict.cause == Cause.UNKNOWN_EFFECTS:
        return f"{second} cannot cross {first}, whose effects are unknown"
    if conflict.cause == Cause.POSSIBLE_ALIAS:
        return f"{first} and {second} conflict if {' and '.join(conflict.arrays)} overlap"
    if conflict.cause != Cause.SAME_ARRAY:
        return f"proving {first} and {second} independent takes too long"
    where = describe_point(named_point(conflict.point() or {}, model))
    text = f"{first} and {second} may touch the same element of {conflict.arrays[0]}"
    return f"{text}, at {where}" if where else text
