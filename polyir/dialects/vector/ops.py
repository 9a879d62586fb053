"""The vector ops that rearrange lanes. The memref dialect's file has its loads and stores."""

from __future__ import annotations

from typing import Any, Final

from polyir.dialects.syntax.clauses import require_arity
from polyir.dialects.syntax.forms import Form, define
from polyir.dialects.syntax.subscripts import mixed_codes, parse_mixed_list
from polyir.dialects.tensor import FROM_ELEMENTS, check_element_count
from polyir.ir.core import Op, OpDefinition
from polyir.ir.evaluation import Evaluator, Formula, expression, listed
from polyir.ir.syntax import OpParser, OpPrinter, name_list
from polyir.ir.traits import MAY_TRAP, NO_EFFECTS, VARIED_SYNTAX
from polyir.ir.types import VECTOR, Type, shaped
from polyir.ir.verify import integers_of, require

_PURE: Final = NO_EFFECTS | VARIED_SYNTAX


def _evaluate_extract(evaluator: Evaluator, op: Op) -> None:
    vector, *rest = evaluator.names(op.operands)
    (position,) = mixed_codes(op, ("static_position",), rest)
    evaluator.assign(op.results, [f"{vector}.at({listed(position)})"])


def _evaluate_insert(evaluator: Evaluator, op: Op) -> None:
    value, vector, *rest = evaluator.names(op.operands)
    (position,) = mixed_codes(op, ("static_position",), rest)
    evaluator.assign(op.results, [f"{vector}.replaced({listed(position)}, {value})"])


def _parse_shuffle(parser: OpParser, op: Op) -> list[Type]:
    names = parser.names()
    op.set_attribute("mask", parse_mixed_list(parser, names))
    parser.add_attributes(op)
    parser.expect(":")
    types = parser.types()
    parser.add_operands(op, names, types)
    return [shaped(VECTOR, (len(op.attributes["mask"].integers() or []),), types[0].scalar())]


def _print_shuffle(printer: OpPrinter, op: Op) -> None:
    printer.write(f" {name_list(op.operands)} {integers_of(op, 'mask')}")
    printer.attributes(op, ("mask",))
    printer.write(f" : {op.operands[0].type}, {op.operands[1].type}")


def _verify_shuffle(op: Op) -> None:
    require_arity(op, 2, 1)
    shapes = [value.type.shape or () for value in op.operands]
    require(op, all(len(shape) == 1 for shape in shapes), "needs vectors of one axis")
    lanes = shapes[0][0] + shapes[1][0]
    is_in_range = all(-1 <= lane < lanes for lane in integers_of(op, "mask"))
    require(op, is_in_range, "has a mask out of range")


def _evaluate_shuffle(evaluator: Evaluator, op: Op) -> None:
    first, second = evaluator.names(op.operands)
    mask = integers_of(op, "mask")
    evaluator.assign(op.results, [f"shuffled({first}, {second}, {mask}, POISON)"])


def _define(name: str, items: str, result: str, traits: int = 0, **rest: Any) -> OpDefinition:
    """Return the record of a pure op, in whose syntax `V` is a vector type."""
    return define("vector." + name, Form(items, result, {"V": VECTOR}), _PURE | traits, **rest)


_BROADCAST: Final = expression("broadcast({0}, {T})")
_FMA: Final = Formula("libm('fma', {F}, {0}, {1}, {2})")

VECTOR_BROADCAST: Final = _define("broadcast", "%T {} : T to V", "V", evaluate=_BROADCAST)
VECTOR_FROM_ELEMENTS: Final = _define(
    "from_elements", "%elem(V)* {} : V", "V", check=check_element_count, evaluate=FROM_ELEMENTS
)
VECTOR_EXTRACT: Final = _define(
    "extract", "%V ~static_position {} : T from V", "T", MAY_TRAP, evaluate=_evaluate_extract
)
VECTOR_SHUFFLE: Final = OpDefinition(
    "vector.shuffle",
    _PURE,
    parse=_parse_shuffle,
    print=_print_shuffle,
    verify=_verify_shuffle,
    attribute_names=("mask",),
    evaluate=_evaluate_shuffle,
)

DEFINITIONS: Final[list[OpDefinition]] = [
    *[VECTOR_BROADCAST, VECTOR_FROM_ELEMENTS, VECTOR_EXTRACT, VECTOR_SHUFFLE],
    _define("splat", "%elem(V) {} : V", "V", evaluate=_BROADCAST),
    _define(
        "insert", "%T , %V ~static_position {} : T into V", "V", MAY_TRAP, evaluate=_evaluate_insert
    ),
    _define("fma", "%V , %V , %V {} : V", "V", evaluate=_FMA),
]
