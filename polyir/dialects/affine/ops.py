"""The affine dialect, apart from its loops."""

from __future__ import annotations

from typing import Final

from polyir.dialects.affine.linearizing import LINEARIZING
from polyir.dialects.affine.loops import AFFINE_FOR, AFFINE_PARALLEL, AFFINE_YIELD
from polyir.dialects.memref.ops import define_access, require_subscript_count, subscript_of
from polyir.dialects.syntax.forms import Form, define
from polyir.dialects.syntax.structured import (
    evaluate_branches,
    parse_branches,
    print_branches,
    verify_branches,
)
from polyir.dialects.syntax.subscripts import parse_application, write_application
from polyir.ir.core import Application, Effect, EffectKind, MapResult, Op, OpDefinition
from polyir.ir.evaluation import Evaluator
from polyir.ir.syntax import OpParser, OpPrinter
from polyir.ir.traits import (
    AFFINE_OPERANDS,
    BRANCHING,
    CONDITIONAL,
    INLINE_MAPS,
    LOAD,
    NO_EFFECTS,
    STORE,
    VARIED_SYNTAX,
)
from polyir.ir.types import INDEX, MEMREF, Type
from polyir.ir.verify import (
    affine_attribute_of,
    require,
    require_count,
    require_indices,
    require_parts,
)


def _condition(op: Op) -> Application:
    return Application(affine_attribute_of(op, "condition"), op.operands)


def _parse_if(parser: OpParser, op: Op) -> list[Type]:
    op.attributes = {"condition": parse_application(parser, op, True)}
    return parse_branches(parser, op)


def _print_if(printer: OpPrinter, op: Op) -> None:
    printer.write(" " + write_application(printer, _condition(op)))
    print_branches(printer, op)


def _verify_operands(op: Op, name: str) -> None:
    require_count(op, len(op.operands), len(affine_attribute_of(op, name).names), "operand")
    require_indices(op, op.operands)


def _verify_if(op: Op) -> None:
    _verify_operands(op, "condition")
    verify_branches(op)


def condition_code(evaluator: Evaluator, condition: Application) -> str:
    """Return the interpreter's code that tests an applied integer set."""
    sides, constraints = evaluator.affine(condition), condition.attribute.constraints
    tests = [f"{sides[k]} {'==' if c.is_equality else '>='} 0" for k, c in enumerate(constraints)]
    # MLIR computes every constraint, so one that overflows is undefined even after a false one.
    return " & ".join([f"({test})" for test in tests]) or "True"


def _evaluate_if(evaluator: Evaluator, op: Op) -> None:
    evaluate_branches(evaluator, op, condition_code(evaluator, _condition(op)))


AFFINE_IF: Final = OpDefinition(
    "affine.if",
    NO_EFFECTS | AFFINE_OPERANDS | CONDITIONAL | BRANCHING,
    parse=_parse_if,
    print=_print_if,
    verify=_verify_if,
    attribute_names=("condition",),
    condition=_condition,
    evaluate=_evaluate_if,
    terminator=AFFINE_YIELD,
)


def _applied_map(op: Op) -> Application:
    return Application(affine_attribute_of(op, "map"), op.operands)


def _parse_map_op(parser: OpParser, op: Op) -> list[Type]:
    op.attributes = {"map": parse_application(parser, op, False)}
    parser.add_attributes(op)
    return [INDEX]


def _print_map_op(printer: OpPrinter, op: Op) -> None:
    printer.write(" " + write_application(printer, _applied_map(op)))
    printer.attributes(op, ("map",))


def _define_map_op(name: str, how: MapResult) -> OpDefinition:
    def verify(op: Op) -> None:
        require_parts(op)
        _verify_operands(op, "map")
        require_count(op, len(op.results), 1, "result")
        require_indices(op, op.results)
        size = len(affine_attribute_of(op, "map").results)
        require(op, size >= 1, "needs a map with a result")
        require(op, size == 1 or how != MapResult.ONLY, "needs a map with one result")

    def evaluate(evaluator: Evaluator, op: Op) -> None:
        which = "min" if how == MapResult.MINIMUM else "max"
        evaluator.assign(op.results, [evaluator.extreme(which, evaluator.affine(_applied_map(op)))])

    return OpDefinition(
        name,
        NO_EFFECTS | AFFINE_OPERANDS,
        parse=_parse_map_op,
        print=_print_map_op,
        verify=verify,
        attribute_names=("map",),
        integer=lambda op: (how, _applied_map(op)),
        evaluate=evaluate,
    )


def _check_prefetch(op: Op) -> None:
    require_subscript_count(op, op.operands[0], len(affine_attribute_of(op, "map").results))


AFFINE_APPLY: Final = _define_map_op("affine.apply", MapResult.ONLY)
AFFINE_MIN: Final = _define_map_op("affine.min", MapResult.MINIMUM)
AFFINE_MAX: Final = _define_map_op("affine.max", MapResult.MAXIMUM)
_LOADS: Final = LOAD | AFFINE_OPERANDS | INLINE_MAPS
_STORES: Final = STORE | AFFINE_OPERANDS | INLINE_MAPS
_VECTOR_LOAD: Final = define_access("affine.vector_load", "%T &map {} : T , V", _LOADS)
_VECTOR_STORE: Final = define_access("affine.vector_store", "%V , %T &map {} : T , V", _STORES)
AFFINE_LOAD: Final = define_access(
    "affine.load", "%T &map {} : T", _LOADS, vector_form=_VECTOR_LOAD
)
AFFINE_STORE: Final = define_access(
    "affine.store", "%elem(T) , %T &map {} : T", _STORES, vector_form=_VECTOR_STORE
)
_PREFETCH: Final = "%T &map , ?isWrite , locality < $localityHint > , ?isDataCache {} : T"

DEFINITIONS: Final[list[OpDefinition]] = [
    *[AFFINE_FOR, AFFINE_PARALLEL, AFFINE_YIELD, AFFINE_IF, AFFINE_APPLY, AFFINE_MIN, AFFINE_MAX],
    *[AFFINE_LOAD, AFFINE_STORE, _VECTOR_LOAD, _VECTOR_STORE],
    *LINEARIZING,
    define(
        "affine.prefetch",
        Form(_PREFETCH, "", {"T": MEMREF}),
        AFFINE_OPERANDS | INLINE_MAPS | VARIED_SYNTAX,
        _check_prefetch,
        effects=lambda op: [Effect(EffectKind.READ, op.operands[0], subscript_of(op, 0))],
        evaluate=lambda evaluator, op: None,
    ),
]
