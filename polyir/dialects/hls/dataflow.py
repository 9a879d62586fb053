"""ScaleHLS's dataflow regions. Each means what running its ops once, in order, means."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from polyir.dialects.scf.evaluation import evaluate_region
from polyir.dialects.syntax.clauses import SEGMENT_SIZES, parse_signature
from polyir.dialects.syntax.structured import define_terminator
from polyir.ir.attributes import UNIT, integer_array
from polyir.ir.core import Op, OpDefinition, Value
from polyir.ir.evaluation import Evaluator
from polyir.ir.syntax import OpParser, OpPrinter, argument_types, name_list, types_of
from polyir.ir.traits import AFFINE_SCOPE, ISOLATED, NO_EFFECTS, VARIED_SYNTAX
from polyir.ir.types import Type, function_type, type_list
from polyir.ir.verify import (
    integers_of,
    only_block,
    require,
    require_count,
    require_parts,
    require_types,
    verify_body,
)

_YIELD: Final = define_terminator("hls.dataflow.yield")
_YIELD.traits |= VARIED_SYNTAX


def _parse_attributes_and_types(parser: OpParser, op: Op) -> list[Type]:
    if parser.accept_word("attributes"):
        parser.add_attributes(op)
    return parser.types() if parser.accept(":") else []


def _print_rest(printer: OpPrinter, op: Op, typed: tuple[Value, ...]) -> None:
    printer.attributes(op, ("isLegal",), " attributes")
    printer.write(f" : {type_list(types_of(typed))} " if typed else " ")
    printer.region(op.regions[0])


def _parse_stage(parser: OpParser, op: Op) -> list[Type]:
    types = _parse_attributes_and_types(parser, op)
    parser.add_region(op, [], [])
    return types


def _verify_stage(op: Op) -> None:
    require_parts(op, regions=1)
    require_count(op, len(op.operands), 0, "operand")
    verify_body(op, 0, (), types_of(op.results))


def _define_stage(name: str) -> OpDefinition:
    """Return the record of a dataflow op whose region sees the values around it."""
    return OpDefinition(
        name,
        NO_EFFECTS | VARIED_SYNTAX,
        parse=_parse_stage,
        print=lambda printer, op: _print_rest(printer, op, op.results),
        verify=_verify_stage,
        forwarded=lambda op: [],  # Its region runs once, so the facts stay exact.
        terminator=_YIELD,
        evaluate=evaluate_region,
    )


def _parse_schedule(parser: OpParser, op: Op) -> list[Type]:
    if parser.accept_word("legal"):
        op.set_attribute("isLegal", UNIT)
    names = parser.names_in("(", ")") if parser.sees("(") else []
    parser.add_operands(op, names, _parse_attributes_and_types(parser, op))
    parser.add_region(op, [], [])
    return []


def _print_schedule(printer: OpPrinter, op: Op) -> None:
    printer.write(" legal" if "isLegal" in op.attributes else "")
    printer.write(f"({name_list(op.operands)})" if op.operands else "")
    _print_rest(printer, op, op.operands)


def _parse_node(parser: OpParser, op: Op) -> list[Type]:
    inputs = parser.names_in("(", ")")
    parser.expect("->")
    outputs = parser.names_in("(", ")")
    parameters = parser.names_in("[", "]") if parser.sees("[") else []
    parser.add_attributes(op)
    signature = parse_signature(parser)
    parser.add_operands(op, inputs, list(signature.inputs))
    parser.add_operands(op, outputs, list(signature.outputs))
    if parameters:
        parser.expect("[")
        parser.add_operands(op, parameters, parser.types())
        parser.expect("]")
    op.set_attribute(SEGMENT_SIZES[0], integer_array([len(inputs), len(outputs), len(parameters)]))
    parser.add_region(op, [], [])
    return []


def _print_node(printer: OpPrinter, op: Op) -> None:
    sizes = integers_of(op, *SEGMENT_SIZES)
    middle, end = sizes[0], sizes[0] + sizes[1]
    inputs, outputs, parameters = op.operands[:middle], op.operands[middle:end], op.operands[end:]
    printer.write(f"({name_list(inputs)}) -> ({name_list(outputs)})")
    printer.write(f" [{name_list(parameters)}]" if parameters else "")
    printer.attributes(op, SEGMENT_SIZES)
    printer.write(f" : {function_type(types_of(inputs), types_of(outputs))}")
    printer.write(f"[{type_list(types_of(parameters))}] " if parameters else " ")
    printer.region(op.regions[0])


def _verify_isolated(op: Op) -> None:
    require_parts(op, regions=1)
    require_count(op, len(op.results), 0, "result")
    block = only_block(op, 0)
    require_types(op, argument_types(block), types_of(op.operands), "has the block arguments")
    require(op, block.terminator() is None, "takes no terminator")


def _forwarded(op: Op) -> list[tuple[Value, Value]]:
    return list(zip(op.entry().arguments, op.operands, strict=True))


def _evaluate_isolated(evaluator: Evaluator, op: Op) -> None:
    for argument, operand in _forwarded(op):
        evaluator.assign([argument], [evaluator.name(operand)])
    evaluator.region(op.regions[0], ())


def _define_isolated(
    name: str,
    parse: Callable[[OpParser, Op], list[Type]],
    print_: Callable[[OpPrinter, Op], None],
) -> OpDefinition:
    return OpDefinition(
        name,
        NO_EFFECTS | ISOLATED | AFFINE_SCOPE | VARIED_SYNTAX,
        parse=parse,
        print=print_,
        verify=_verify_isolated,
        attribute_names=SEGMENT_SIZES,
        forwarded=_forwarded,
        evaluate=_evaluate_isolated,
    )


def is_dataflow_region(op: Op) -> bool:
    """Return whether `op`, in any syntax, must stand directly in a function or a loop."""
    return bool(op.regions) and op.name.startswith("hls.dataflow.")


DATAFLOW: Final = [
    _YIELD,
    _define_stage("hls.dataflow.dispatch"),
    _define_stage("hls.dataflow.task"),
    _define_isolated("hls.dataflow.schedule", _parse_schedule, _print_schedule),
    _define_isolated("hls.dataflow.node", _parse_node, _print_node),
]
