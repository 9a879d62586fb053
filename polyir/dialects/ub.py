"""The ub dialect's poison, which is an error only where something depends on it."""

from __future__ import annotations

from typing import Final

from polyir.dialects.syntax.forms import Form, define
from polyir.dialects.syntax.type_rules import is_static
from polyir.ir.core import Op, OpDefinition
from polyir.ir.evaluation import Evaluator
from polyir.ir.literals import is_number_type
from polyir.ir.traits import NO_EFFECTS, VARIED_SYNTAX
from polyir.ir.verify import require


def _check(op: Op) -> None:
    value = op.attributes.get("value")
    require(op, value is None or value.key() == "#ub.poison", "may be poison only in part")


def _evaluate(evaluator: Evaluator, op: Op) -> None:
    type_ = op.results[0].type
    if is_number_type(type_):
        evaluator.assign(op.results, ["POISON"])
    elif is_number_type(type_.scalar()) and is_static(type_):
        lanes = f"broadcast(POISON, {evaluator.constant(type_)})"
        evaluator.assign(op.results, [f"machine.charged({lanes}, 64)"])
    else:
        evaluator.decline(f"polyir has no poison of type {type_}")


_FORM: Final = Form("{} << < $value > >> : T", "T")

DEFINITIONS: Final[list[OpDefinition]] = [
    define("ub.poison", _FORM, NO_EFFECTS | VARIED_SYNTAX, _check, evaluate=_evaluate),
]
