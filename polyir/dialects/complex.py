"""The complex dialect's constants. A complex number is a pair of floats."""

from __future__ import annotations

from typing import Any, Final

from polyir.dialects.syntax.forms import Form, define
from polyir.ir.attributes import Attribute
from polyir.ir.core import Op, OpDefinition
from polyir.ir.evaluation import Evaluator, expression
from polyir.ir.traits import NO_EFFECTS, VARIED_SYNTAX
from polyir.ir.types import COMPLEX, Type


def element_of(attribute: Attribute, type_: Type) -> Any:
    """Return the number in `1.5 : f32`, the pair in `[1.5, 0.0]`, or None for anything else."""
    from polyir.ir.literals import number_of

    if type_.kind != COMPLEX:
        fits = attribute.type is None or attribute.type.key == type_.key
        return number_of(attribute, type_) if fits else None
    if type_.element is None or not isinstance(attribute.value, list):
        return None
    parts = tuple([element_of(part, type_.element) for part in attribute.value])
    return parts if len(parts) == 2 and None not in parts else None


def _evaluate_constant(evaluator: Evaluator, op: Op) -> None:
    pair = element_of(op.attributes["value"], op.results[0].type)
    if pair is None:
        evaluator.decline(f"polyir cannot read this constant of type {op.results[0].type}")
    evaluator.assign(op.results, [evaluator.constant(pair)])


def _define(name: str, items: str, result: str, evaluate: Any) -> OpDefinition:
    form = Form(items, result, {"T": COMPLEX})
    return define("complex." + name, form, NO_EFFECTS | VARIED_SYNTAX, evaluate=evaluate)


COMPLEX_CONSTANT: Final = _define("constant", "$value {} : T", "T", _evaluate_constant)
DEFINITIONS: Final[list[OpDefinition]] = [
    COMPLEX_CONSTANT,
    _define("create", "%elem(T) , %elem(T) {} : T", "T", expression("({0}, {1})")),
    _define("re", "%T {} : T", "elem(T)", expression("{0}[0]")),
    _define("im", "%T {} : T", "elem(T)", expression("{0}[1]")),
]
