"""Syntax that the structured ops of several dialects share."""

from __future__ import annotations

from polyir.ir.core import NO_EFFECTS, TERMINATOR, Op, OpDefinition, Region, Value
from polyir.ir.evaluation import Evaluator
from polyir.ir.syntax import Name, OpParser, OpPrinter, name_list, types_of
from polyir.ir.types import Type, result_list, type_list
from polyir.ir.verify import require, require_count, require_parts, verify_body


def parse_typed_operands(parser: OpParser, op: Op) -> None:
    """`%a, %b : i32, f32`, or nothing."""
    names = parser.names()
    if names:
        parser.expect(":")
        parser.add_operands(op, names, parser.types())


def write_typed_operands(values: tuple[Value, ...]) -> str:
    return f"{name_list(values)} : {type_list(types_of(values))}"


def _parse_terminator(parser: OpParser, op: Op) -> list[Type]:
    parser.add_attributes(op)
    parse_typed_operands(parser, op)
    parser.add_attributes(op)
    return []


def _print_terminator(printer: OpPrinter, op: Op) -> None:
    printer.attributes(op, ())
    if op.operands:
        printer.write(" " + write_typed_operands(op.operands))


def _verify_terminator(op: Op) -> None:
    require_parts(op)
    require_count(op, len(op.results), 0, "result")


def define_terminator(name: str, old_names: tuple[str, ...] = ()) -> OpDefinition:
    """One that hands values to the op around it, which checks them."""
    return OpDefinition(
        name,
        TERMINATOR | NO_EFFECTS,
        parse=_parse_terminator,
        print=_print_terminator,
        verify=_verify_terminator,
        old_names=old_names,
    )


def parse_assignments(parser: OpParser, arguments: list[Name]) -> list[Name]:
    """`(%a = %x, %b = %y)`: appends the left sides to `arguments`, and returns the right."""
    initial: list[Name] = []
    parser.expect("(")
    while parser.more(")", not initial):
        arguments.append(parser.argument())
        parser.expect("=")
        initial.append(parser.name())
    return initial


def write_assignments(arguments: list[Value], initial: tuple[Value, ...]) -> str:
    pairs = [f"{left.name} = {right.name}" for left, right in zip(arguments, initial, strict=True)]
    return f"({', '.join(pairs)})"


def print_iter_args(printer: OpPrinter, op: Op) -> None:
    if op.results:
        carried = op.regions[0].blocks[0].arguments[1:]
        printer.write(" iter_args" + write_assignments(carried, op.operands[-len(carried) :]))
        printer.write(f" -> ({type_list(types_of(op.results))})")


def print_arrow_types(printer: OpPrinter, op: Op) -> None:
    if op.results:
        printer.write(" -> " + result_list(types_of(op.results)))


def print_body(printer: OpPrinter, op: Op) -> None:
    """The only region, and the attributes that follow it."""
    printer.write(" ")
    printer.region(op.regions[0])
    printer.attributes(op, op.definition.attribute_names)


def parse_branches(parser: OpParser, op: Op) -> list[Type]:
    """`-> types {...} else {...} {attributes}`"""
    types = parser.arrow_types()
    parser.add_region(op, [], [])
    if parser.accept_word("else"):
        parser.add_region(op, [], [])
    else:
        op.regions += (Region(op),)
    parser.add_attributes(op)
    return types


def print_branches(printer: OpPrinter, op: Op) -> None:
    print_arrow_types(printer, op)
    printer.write(" ")
    printer.region(op.regions[0])
    if op.regions[1].blocks:
        printer.write(" else ")
        printer.region(op.regions[1])
    printer.attributes(op, op.definition.attribute_names)


def verify_branches(op: Op) -> None:
    require_parts(op, regions=2)
    results = types_of(op.results)
    verify_body(op, 0, (), results)
    if op.regions[1].blocks:
        verify_body(op, 1, (), results)
    else:
        require(op, not results, "has results, so it needs an else block")


def evaluate_branches(evaluator: Evaluator, op: Op, condition: str) -> None:
    with evaluator.under(f"if {condition}"):
        evaluator.region(op.regions[0], op.results)
    if op.regions[1].blocks:
        with evaluator.under("else"):
            evaluator.region(op.regions[1], op.results)


def evaluate_loop(
    evaluator: Evaluator, op: Op, counter: Value, bounds: list[str], first: str
) -> None:
    """Its last operands start what it carries. `first`, if any, gives the block's counter."""
    arguments = op.regions[0].blocks[0].arguments
    carried = arguments[1:]
    evaluator.assign(carried, evaluator.names(op.operands[len(op.operands) - len(carried) :]))
    with evaluator.loop(counter, bounds[0], bounds[1], bounds[2]):
        if first:
            evaluator.assign(arguments[:1], [first])
        evaluator.region(op.regions[0], carried)
    evaluator.assign(op.results, evaluator.names(carried))
