"""The comparisons that an `scf.if` or a select tests, and the values that they are made of."""

from __future__ import annotations

from typing import Final

from polyir.affine.conditions import Condition, Constraint, Junction, equal
from polyir.affine.expr import Expr
from polyir.analysis.values.facts import Facts
from polyir.analysis.values.integer_model import IntegerModel
from polyir.analysis.values.variables import width_of
from polyir.ir.core import MapResult, Value

_MAX_VALUES: Final = 128
_MAX_ROUNDS: Final = 8


def leaves_of(condition: Condition) -> list[Constraint]:
    """Return the constraints that a condition is made of, each once."""
    found, pending = list[Constraint](), [condition]
    for part in pending:  # The list grows as we go.
        if isinstance(part, Junction):
            pending += part.parts
        elif isinstance(part, Constraint) and part not in found:
            found.append(part)
    return found


def sources_of(values: list[Value], model: IntegerModel) -> list[Value]:
    """Return the values, and those that the model composes into them, nearest first."""
    found = list(dict.fromkeys(values))
    seen = set(found)
    for value in found:  # The list grows as we go.
        meaning = model.meaning(value)
        inputs = model.inputs(value) if meaning is None else meaning[1].operands
        if meaning is not None and meaning[0] is MapResult.AXIS:
            continue
        for each in inputs if len(found) < _MAX_VALUES else ():
            if each not in seen:
                seen.add(each)
                found.append(each)
    return found


def representatives(values: list[Value], model: IntegerModel) -> dict[str, list[Value]]:
    """Return, for each variable of the model, those of the values that equal it."""
    found: dict[str, list[Value]] = {}
    for value in values:
        if width_of(value.type) > 1:
            expr = model.expr_of(value)
            if expr.coefficients == (1,) and not expr.constant and not expr.atoms[0].operands:
                found.setdefault(expr.atoms[0].key, []).append(value)
    return found


def resolved(constraint: Constraint, facts: Facts) -> Constraint:
    """Return the constraint without the variables whose case the facts decide.

    Such a one is a sum that does not wrap here, say, or a minimum that is always its first operand.
    """
    model = facts.model
    for _ in range(_MAX_ROUNDS):
        decided: dict[str, Expr] = {}
        for key in constraint.variables():
            own = model.variable(model.values[key])
            for case in model.cases_of(key):
                if key not in decided and facts.implies(equal(own, case)):
                    decided[key] = case
        if not decided:
            break
        constraint = constraint.substitute(decided)
    return constraint
