"""ScaleHLS's signed multiplier and its cast, which have only the generic syntax."""

from __future__ import annotations

from typing import Final

from polyir.dialects.syntax.clauses import require_arity
from polyir.dialects.syntax.type_rules import require_same_lanes
from polyir.ir.core import Op, OpDefinition
from polyir.ir.evaluation import Formula
from polyir.ir.traits import NO_EFFECTS, VARIED_SYNTAX
from polyir.ir.types import TENSOR, VECTOR
from polyir.ir.verify import require


def _require_elements(op: Op, operands: tuple[str, ...], result: tuple[str, ...]) -> None:
    for values, allowed in ((op.operands, operands), (op.results, result)):
        for value in values:
            fits = value.type.kind != TENSOR and value.type.scalar().key in allowed
            require(op, fits, f"cannot work on {value.type}")


def _verify_product(op: Op) -> None:
    require_arity(op, 2, 1)
    _require_elements(op, ("i8",), ("i16",))
    vectors = [value for value in op.operands if value.type.kind == VECTOR]
    for operand in vectors or op.operands:  # A scalar beside a vector serves each lane.
        require_same_lanes(op, operand.type, op.results[0].type)


def _verify_cast(op: Op) -> None:
    require_arity(op, 1, 1)
    _require_elements(op, ("i8", "i16", "i32"), ("i8", "i16", "i32"))
    require_same_lanes(op, op.operands[0].type, op.results[0].type)


_PURE: Final = NO_EFFECTS | VARIED_SYNTAX

DEFINITIONS: Final[list[OpDefinition]] = [
    OpDefinition("hls.prim.mul", _PURE, verify=_verify_product, evaluate=Formula("{0} * {1}")),
    OpDefinition(
        "hls.prim.cast",
        _PURE,
        verify=_verify_cast,
        evaluate=Formula("{0}"),
        computes="arith.index_cast",  # That too extends the sign or truncates, as the widths ask.
    ),
]
