"""The vector ops that rearrange lanes. The memref dialect's file has its loads and stores."""

from __future__ import annotations

from typing import Any, Final

from polyir.dialects.syntax.clauses import require_arity
from polyir.dialects.syntax.forms import Form, define
from polyir.dialects.syntax.subscripts import mixed_codes, parse_mixed_list
from polyir.dialects.syntax.type_rules import require_same_element
from polyir.dialects.tensor import FROM_ELEMENTS, check_element_count
from polyir.dialects.vector.reduction import VECTOR_REDUCTION
from polyir.dialects.vector.transfers import TRANSFERS
from polyir.ir.attributes import RUNTIME
from polyir.ir.core import Op, OpDefinition
from polyir.ir.evaluation import Evaluator, Formula, expression, listed
from polyir.ir.syntax import OpParser, OpPrinter, name_list
from polyir.ir.traits import MAY_TRAP, NO_EFFECTS, VARIED_SYNTAX
from polyir.ir.types import DYNAMIC, FLOAT, OPAQUE, VECTOR, Type, may_match, shaped
from polyir.ir.verify import insist, integers_of, require, require_type

_PURE: Final = NO_EFFECTS | VARIED_SYNTAX


def _check_part(op: Op, vector: Type, part: Type) -> None:
    """Require a position within `vector`, at which there is a `part`. Index -1 gives poison."""
    require(op, vector.kind == VECTOR, f"cannot work on {vector}")
    shape, position = vector.shape or (), integers_of(op, "static_position")
    insist(op, len(position) <= len(shape), f"has more indices than {vector} has axes")
    for index, size in zip(position, shape, strict=False):
        fits = index == RUNTIME or size == DYNAMIC or -1 <= index < size
        insist(op, fits, f"has a position outside {vector}")
    require_same_element(op, vector, part)
    rest = shape[len(position) :]
    expected = shaped(VECTOR, rest, vector.scalar()) if rest else vector.scalar()
    # Some versions take a vector of one lane for a scalar.
    (insist if rest or part.kind != VECTOR else require)(
        op, may_match(part, expected), f"needs {expected} at this position, not {part}"
    )


def _check_extract(op: Op) -> None:
    _check_part(op, op.operands[0].type, op.results[0].type)


def _check_insert(op: Op) -> None:
    _check_part(op, op.results[0].type, op.operands[0].type)


def _check_broadcast(op: Op) -> None:
    source, result = op.operands[0].type, op.results[0].type
    require(op, result.kind == VECTOR, f"cannot work on {result}")
    lane = source.scalar() if source.kind == VECTOR else source
    old, new = source.shape or (), result.shape or ()
    stretches = all(a in (1, b) for a, b in zip(old[::-1], new[::-1], strict=False))
    fits = may_match(lane, result.scalar()) and len(old) <= len(new) and stretches
    insist(op, fits, f"cannot turn {source} into {result}")


def _check_fma(op: Op) -> None:
    insist(op, bool(op.results[0].type.scalar().kind & (FLOAT | OPAQUE)), "needs floats")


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
    first, second = [value.type for value in op.operands]
    insist(op, first.kind == second.kind == VECTOR, "needs vectors")
    require_same_element(op, first, second)
    mask = integers_of(op, "mask")
    insist(op, bool(mask), "needs a mask")
    require_type(op, op.results[0], shaped(VECTOR, (len(mask),), first.scalar()))
    lanes = shapes[0][0] + shapes[1][0]
    is_in_range = all(-1 <= lane < lanes for lane in mask)
    insist(op, is_in_range, "has a mask out of range")


def _evaluate_shuffle(evaluator: Evaluator, op: Op) -> None:
    first, second = evaluator.names(op.operands)
    mask = integers_of(op, "mask")
    evaluator.assign(op.results, [f"shuffled({first}, {second}, {mask}, POISON)"])


def _define(name: str, items: str, result: str, traits: int = 0, **rest: Any) -> OpDefinition:
    """Return the record of a pure op, in whose syntax `V` is a vector type."""
    return define("vector." + name, Form(items, result, {"V": VECTOR}), _PURE | traits, **rest)


_BROADCAST: Final = expression("broadcast({0}, {T})")
_FMA: Final = Formula("libm('fma', {F}, {0}, {1}, {2})")

VECTOR_BROADCAST: Final = _define(
    "broadcast", "%T {} : T to V", "V", check=_check_broadcast, evaluate=_BROADCAST
)
VECTOR_FROM_ELEMENTS: Final = _define(
    "from_elements", "%elem(V)* {} : V", "V", check=check_element_count, evaluate=FROM_ELEMENTS
)
VECTOR_EXTRACT: Final = _define(
    "extract",
    "%V ~static_position {} : T from V",
    "T",
    MAY_TRAP,
    check=_check_extract,
    evaluate=_evaluate_extract,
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
    *[VECTOR_REDUCTION, *TRANSFERS],
    _define("splat", "%elem(V) {} : V", "V", evaluate=_BROADCAST),
    _define(
        "insert",
        "%T , %V ~static_position {} : T into V",
        "V",
        MAY_TRAP,
        check=_check_insert,
        evaluate=_evaluate_insert,
    ),
    _define("fma", "%V , %V , %V {} : V", "V", check=_check_fma, evaluate=_FMA),
]
