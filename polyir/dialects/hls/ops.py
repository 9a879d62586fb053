"""ScaleHLS's dialect: its select, its buffers, its streams and its AXI ports.

Its syntax changed often, so a spelling that does not fit is carried as an opaque op.
"""

from __future__ import annotations

from typing import Any, Final

from polyir.dialects.affine.ops import condition_code
from polyir.dialects.effects import allocates
from polyir.dialects.hls.dataflow import DATAFLOW
from polyir.dialects.streams.records import scalehls_streams
from polyir.dialects.syntax.clauses import parse_trailing_type, require_arity
from polyir.dialects.syntax.forms import Form, define
from polyir.dialects.syntax.subscripts import parse_application, write_application
from polyir.dialects.syntax.type_rules import is_static
from polyir.ir.attributes import Attribute
from polyir.ir.core import Application, Op, OpDefinition
from polyir.ir.evaluation import Evaluator, expression
from polyir.ir.syntax import OpParser, OpPrinter, name_list
from polyir.ir.traits import AFFINE_OPERANDS, NO_EFFECTS, SELECT, VARIED_SYNTAX
from polyir.ir.types import MEMREF, Type
from polyir.ir.verify import (
    affine_attribute_of,
    attribute_of,
    require,
    require_indices,
    require_type,
)


def _condition(op: Op) -> Application:
    return Application(affine_attribute_of(op, "condition"), op.operands[:-2])


def _parse_select(parser: OpParser, op: Op) -> list[Type]:
    op.attributes = {"condition": parse_application(parser, op, True)}
    choices = parser.names()
    type_ = parse_trailing_type(parser, op)
    parser.add_operands(op, choices, [type_, type_])
    parser.add_attributes(op)
    return [type_]


def _print_select(printer: OpPrinter, op: Op) -> None:
    printer.write(" " + write_application(printer, _condition(op)))
    printer.write(f" {name_list(op.operands[-2:])} : {op.results[0].type}")
    printer.attributes(op, ("condition",))


def _verify_select(op: Op) -> None:
    require_arity(op, len(_condition(op).attribute.names) + 2, 1)
    require_indices(op, op.operands[:-2])
    for choice in op.operands[-2:]:
        require_type(op, choice, op.results[0].type)


def _evaluate_select(evaluator: Evaluator, op: Op) -> None:
    first, second = evaluator.names(op.operands[-2:])
    test = condition_code(evaluator, _condition(op))
    evaluator.assign(op.results, [f"({first} if {test} else {second})"])


AFFINE_SELECT: Final = OpDefinition(
    "hls.affine.select",
    SELECT | AFFINE_OPERANDS | NO_EFFECTS | VARIED_SYNTAX,
    parse=_parse_select,
    print=_print_select,
    verify=_verify_select,
    attribute_names=("condition",),
    condition=_condition,
    evaluate=_evaluate_select,
)


def initial_contents(buffer: Op, name: str = "init_value") -> Attribute | None:
    """Return what a buffer starts with: the attribute `name`, or else the older `initValue`."""
    return buffer.attributes.get(name) or buffer.attributes.get("initValue")


def _define_buffer(name: str, contents: str, is_constant: bool) -> OpDefinition:
    def check(op: Op) -> None:
        type_ = op.results[0].type
        require(
            op, type_.kind == MEMREF and is_static(type_), "must give a memref of a static shape"
        )
        if is_constant:
            attribute_of(op, contents)

    def evaluate(evaluator: Evaluator, op: Op) -> None:
        initial = initial_contents(op, contents)
        arguments = f"{evaluator.constant(op.results[0].type)}, {evaluator.constant(initial)}"
        made = f"new_buffer({arguments}, {is_constant})"
        evaluator.assign(op.results, [f"machine.charged({made}, 64)"])

    form = Form("{} : T", "T")
    return define(name, form, VARIED_SYNTAX, check, effects=allocates, evaluate=evaluate)


def _define(name: str, items: str, results: str, code: str, **rest: Any) -> OpDefinition:
    return define(name, Form(items, results), VARIED_SYNTAX, evaluate=expression(code), **rest)


# These declare the design's interface, so they claim no purity and are never swept.
_PORTS: Final = [
    _define("hls.axi.bundle", "$name {} : B=!hls.bundle", "B", "None"),
    _define("hls.axi.port", "%B , %A {} : B=!hls.bundle , ( A ) -> T", "T", "{1}"),
    _define("hls.axi.pack", "%T {} : ( T ) -> A", "A", "{0}"),
]

DEFINITIONS: Final[list[OpDefinition]] = [
    AFFINE_SELECT,
    _define_buffer("hls.dataflow.buffer", "init_value", False),
    _define_buffer("hls.dataflow.const_buffer", "value", True),
    *DATAFLOW,
    *scalehls_streams("hls.dataflow.stream", "!hls.stream", require),
    *_PORTS,
]
