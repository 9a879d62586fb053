"""IREE's executables: symbol tables whose exports name functions of an inner module."""

from __future__ import annotations

from typing import Final

from polyir.dialects.syntax.clauses import parse_attributes_clause, parse_visible_symbol
from polyir.ir.attributes import Attribute, string_attribute
from polyir.ir.core import Op, OpDefinition
from polyir.ir.syntax import Name, OpParser, OpPrinter
from polyir.ir.traits import ISOLATED, SYMBOL_TABLE, VARIED_SYNTAX
from polyir.ir.types import Type, type_list
from polyir.ir.verify import require_parts, text_of


def _write_symbol(op: Op, name: str) -> str:
    visibility = f" {text_of(op, 'sym_visibility')}" if "sym_visibility" in op.attributes else ""
    return f"{visibility} {op.attributes[name]}"


def _parse_executable(parser: OpParser, op: Op) -> list[Type]:
    parse_visible_symbol(parser, op, "sym_name")
    parse_attributes_clause(parser, op)
    parser.add_region(op, [], [])
    return []


def _print_executable(printer: OpPrinter, op: Op) -> None:
    printer.write(_write_symbol(op, "sym_name"))
    printer.attributes(op, op.definition.attribute_names, " attributes")
    printer.write(" ")
    printer.region(op.regions[0])


def _parse_export(parser: OpParser, op: Op) -> list[Type]:
    """Read `@function as("name") workgroups(%x: index) -> (index, ...) {...}`."""
    parse_visible_symbol(parser, op, "function_ref")
    name = text_of(op, "function_ref")
    op.set_attribute("sym_name", string_attribute(name))
    if parser.accept_word("as"):
        parser.expect("(")
        op.set_attribute("sym_name", parser.attribute(False))
        parser.expect(")")
    if parser.accept_word("workgroups"):
        names, types = list[Name](), list[Type]()
        parser.expect("(")
        while parser.more(")", not names):
            names.append(parser.name())
            parser.expect(":")
            types.append(parser.read_type())
            parser.skip_location()
        results = type_list(tuple(parser.arrow_types()))
        op.set_attribute("workgroup_types", Attribute(f"({results})"))
        parser.add_region(op, names, types)
    parse_attributes_clause(parser, op)
    return []


def _print_export(printer: OpPrinter, op: Op) -> None:
    printer.write(_write_symbol(op, "function_ref"))
    if text_of(op, "sym_name") != text_of(op, "function_ref"):
        printer.write(f" as({op.attributes['sym_name']})")
    for block in op.blocks():
        arguments = ", ".join([f"{value.name}: {value.type}" for value in block.arguments])
        printer.write(f" workgroups({arguments}) -> {op.attributes['workgroup_types']} ")
        printer.region(block.parent)
    printer.attributes(op, op.definition.attribute_names, " attributes")


def _verify_export(op: Op) -> None:
    text_of(op, "function_ref")


EXPORT: Final = OpDefinition(
    "flow.executable.export",
    ISOLATED | VARIED_SYNTAX,
    parse=_parse_export,
    print=_print_export,
    verify=_verify_export,
    old_names=("flow.dispatch.entry",),
    attribute_names=("sym_name", "sym_visibility", "function_ref", "workgroup_types"),
)

DEFINITIONS: Final[list[OpDefinition]] = [
    EXPORT,
    OpDefinition(
        "flow.executable",
        ISOLATED | SYMBOL_TABLE,
        parse=_parse_executable,
        print=_print_executable,
        verify=lambda op: require_parts(op, regions=1),
        attribute_names=("sym_name", "sym_visibility"),
    ),
]
