"""The affine dialect, apart from its loops."""

from __future__ import annotations

from typing import Final

from polyir.dialects.affine.loops import AFFINE_YIELD, LOOPS
from polyir.dialects.memref.ops import access_effects, evaluate_access, require_subscript_count
from polyir.dialects.syntax.forms import Form, define
from polyir.dialects.syntax.structured import (
    evaluate_branches,
    parse_branches,
    print_branches,
    verify_branches,
)
from polyir.dialects.syntax.subscripts import parse_application, write_application
from polyir.ir.core import (
    AFFINE_OPERANDS,
    BRANCHING,
    EXACTLY,
    MAXIMUM,
    MINIMUM,
    NO_EFFECTS,
    READ,
    VARIED_SYNTAX,
    WRITE,
    Application,
    Effect,
    Op,
    OpDefinition,
)
from polyir.ir.evaluation import Evaluator
from polyir.ir.syntax import OpParser, OpPrinter
from polyir.ir.types import INDEX, MEMREF, VECTOR, Type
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
    sides, constraints = evaluator.affine(condition), condition.attribute.constraints
    tests = [f"{sides[k]} {'==' if c.is_equality else '>='} 0" for k, c in enumerate(constraints)]
    return " and ".join(tests) or "True"


def _evaluate_if(evaluator: Evaluator, op: Op) -> None:
    evaluate_branches(evaluator, op, condition_code(evaluator, _condition(op)))


AFFINE_IF: Final = OpDefinition(
    "affine.if",
    NO_EFFECTS | AFFINE_OPERANDS | BRANCHING,
    parse=_parse_if,
    print=_print_if,
    verify=_verify_if,
    attribute_names=("condition",),
    condition=_condition,
    evaluate=_evaluate_if,
    terminator=AFFINE_YIELD,
)


def _parse_map_op(parser: OpParser, op: Op) -> list[Type]:
    op.attributes = {"map": parse_application(parser, op, False)}
    parser.add_attributes(op)
    return [INDEX]


def _print_map_op(printer: OpPrinter, op: Op) -> None:
    application = Application(affine_attribute_of(op, "map"), op.operands)
    printer.write(" " + write_application(printer, application))
    printer.attributes(op, ("map",))


def _define_map_op(name: str, how: int) -> OpDefinition:
    def verify(op: Op) -> None:
        require_parts(op)
        _verify_operands(op, "map")
        require_count(op, len(op.results), 1, "result")
        require_indices(op, op.results)
        size = len(affine_attribute_of(op, "map").results)
        require(op, size >= 1, "needs a map with a result")
        require(op, size == 1 or how != EXACTLY, "needs a map with one result")

    def integer(op: Op) -> tuple[int, Application] | None:
        return how, Application(affine_attribute_of(op, "map"), op.operands)

    def evaluate(evaluator: Evaluator, op: Op) -> None:
        results = evaluator.affine(Application(affine_attribute_of(op, "map"), op.operands))
        evaluator.assign(
            op.results, [evaluator.extreme("min" if how == MINIMUM else "max", results)]
        )

    return OpDefinition(
        name,
        NO_EFFECTS | AFFINE_OPERANDS,
        parse=_parse_map_op,
        print=_print_map_op,
        verify=verify,
        attribute_names=("map",),
        integer=integer,
        evaluate=evaluate,
    )


def _define_access(name: str, items: str, results: str, kind: int, traits: int = 0) -> OpDefinition:
    position = 1 if kind == WRITE else 0
    is_hint = kind == READ and not results

    def check(op: Op) -> None:
        size = len(affine_attribute_of(op, "map").results)
        require_subscript_count(op, op.operands[position], size)

    def effects(op: Op) -> list[Effect]:
        subscript = Application(affine_attribute_of(op, "map"), op.operands[position + 1 :])
        return (
            [Effect(READ, op.operands[0], subscript)]
            if is_hint
            else access_effects(op, kind, subscript)
        )

    def evaluate(evaluator: Evaluator, op: Op) -> None:
        if not is_hint:
            evaluate_access(evaluator, op)

    form = Form(items, results, {"T": MEMREF, "V": VECTOR})
    return define(name, form, AFFINE_OPERANDS | traits, check, effects=effects, evaluate=evaluate)


DEFINITIONS: Final[list[OpDefinition]] = [
    *LOOPS,
    AFFINE_YIELD,
    AFFINE_IF,
    _define_map_op("affine.apply", EXACTLY),
    _define_map_op("affine.min", MINIMUM),
    _define_map_op("affine.max", MAXIMUM),
    _define_access("affine.load", "%T &map {} : T", "elem(T)", READ),
    _define_access("affine.store", "%elem(T) , %T &map {} : T", "", WRITE),
    _define_access("affine.vector_load", "%T &map {} : T , V", "V", READ),
    _define_access("affine.vector_store", "%V , %T &map {} : T , V", "", WRITE),
    _define_access(
        "affine.prefetch",
        "%T &map , ?isWrite , locality < $localityHint > , ?isDataCache {} : T",
        "",
        READ,
        VARIED_SYNTAX,
    ),
]
