"""Syntax that the structured ops of several dialects share."""

from __future__ import annotations

from polyir.dialects.syntax.clauses import require_arity
from polyir.ir.core import Op, OpDefinition, Region, Value
from polyir.ir.evaluation import Evaluator
from polyir.ir.syntax import Name, OpParser, OpPrinter, name_list, types_of
from polyir.ir.traits import NO_EFFECTS, TERMINATOR
from polyir.ir.types import Type, result_list, type_list
from polyir.ir.verify import require, require_parts, verify_body


def parse_typed_operands(parser: OpParser, op: Op) -> None:
    """Read `%a, %b : i32, f32` into the op's operands, if it is there."""
    names = parser.names()
    if names:
        parser.expect(":")
        parser.add_operands(op, names, parser.types())


def write_typed_operands(values: tuple[Value, ...]) -> str:
    """Return `%a, %b : i32, f32`."""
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


def define_terminator(name: str, old_names: tuple[str, ...] = ()) -> OpDefinition:
    """Return the record of a terminator that yields values to its parent, which checks them."""
    return OpDefinition(
        name,
        TERMINATOR | NO_EFFECTS,
        parse=_parse_terminator,
        print=_print_terminator,
        verify=lambda op: require_arity(op, len(op.operands), 0),
        old_names=old_names,
    )


def parse_assignments(parser: OpParser, arguments: list[Name]) -> list[Name]:
    """Read `(%a = %x, %b = %y)`. Append the left sides to `arguments`, and return the right."""
    initial: list[Name] = []
    parser.expect("(")
    while parser.more(")", not initial):
        arguments.append(parser.argument())
        parser.expect("=")
        initial.append(parser.name())
    return initial


def write_assignments(arguments: list[Value], initial: tuple[Value, ...]) -> str:
    """Return `(%a = %x, %b = %y)`."""
    pairs = [f"{left.name} = {right.name}" for left, right in zip(arguments, initial, strict=True)]
    return f"({', '.join(pairs)})"


def print_iter_args(printer: OpPrinter, op: Op) -> None:
    """Print a loop's `iter_args(...) -> (...)`, if it carries any value."""
    if op.results:
        carried = op.entry().arguments[1:]
        printer.write(" iter_args" + write_assignments(carried, op.operands[-len(carried) :]))
        printer.write(f" -> ({type_list(types_of(op.results))})")


def print_arrow_types(printer: OpPrinter, op: Op) -> None:
    """Print `-> types`, if the op has results."""
    if op.results:
        printer.write(" -> " + result_list(types_of(op.results)))


def parse_body(parser: OpParser, op: Op, arguments: list[Name], types: list[Type]) -> None:
    """Read an op's only region, and the attributes that follow it."""
    parser.add_region(op, arguments, types)
    parser.add_attributes(op)


def print_body(printer: OpPrinter, op: Op) -> None:
    """Print an op's only region, and the attributes that follow it."""
    printer.write(" ")
    printer.region(op.regions[0])
    printer.attributes(op, op.definition.attribute_names)


def parse_optional_region(parser: OpParser, op: Op, keyword: str) -> None:
    """Read `keyword {...}`, or add an empty region if the keyword is not there."""
    if parser.accept_word(keyword):
        parser.add_region(op, [], [])
    else:
        op.regions += (Region(op),)


def parse_branches(parser: OpParser, op: Op) -> list[Type]:
    """Read `-> types {...} else {...} {attributes}`, and return the result types."""
    types = parser.arrow_types()
    parser.add_region(op, [], [])
    parse_optional_region(parser, op, "else")
    parser.add_attributes(op)
    return types


def print_branches(printer: OpPrinter, op: Op) -> None:
    """Print what `parse_branches` reads."""
    print_arrow_types(printer, op)
    printer.write(" ")
    printer.region(op.regions[0])
    if op.regions[1].blocks:
        printer.write(" else ")
        printer.region(op.regions[1])
    printer.attributes(op, op.definition.attribute_names)


def verify_branches(op: Op) -> None:
    """Require a then and an else region that yield the op's result types."""
    require_parts(op, regions=2)
    results = types_of(op.results) if op.results else ()
    verify_body(op, 0, (), results)
    if op.regions[1].blocks:
        verify_body(op, 1, (), results)
    else:
        require(op, not results, "has results, so it needs an else block")


def evaluate_branches(evaluator: Evaluator, op: Op, condition: str) -> None:
    """Run the first region if the code `condition` holds, and else the second."""
    with evaluator.under(f"if {condition}"):
        evaluator.region(op.regions[0], op.results)
    if op.regions[1].blocks:
        with evaluator.under("else"):
            evaluator.region(op.regions[1], op.results)


def evaluate_loop(
    evaluator: Evaluator, op: Op, variable: Value, bounds: list[str], first_argument: str
) -> None:
    """Run a loop whose last operands start its `iter_args`. `bounds` are start, end and step.

    `first_argument`, unless empty, is code that derives the induction variable from `variable`.
    """
    arguments = op.entry().arguments
    carried = arguments[1:]
    evaluator.assign(carried, evaluator.names(op.operands[len(op.operands) - len(carried) :]))
    with evaluator.loop(variable, bounds[0], bounds[1], bounds[2]):
        if first_argument:
            evaluator.assign(arguments[:1], [first_argument])
        evaluator.region(op.regions[0], carried)
    evaluator.assign(op.results, evaluator.names(carried))
