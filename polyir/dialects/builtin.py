"""The builtin dialect."""

from __future__ import annotations

from typing import Final

from polyir.dialects.syntax.clauses import parse_attributes_clause
from polyir.ir.core import Op, OpDefinition
from polyir.ir.errors import InvalidOpError
from polyir.ir.symbols import symbol_name
from polyir.ir.syntax import OpParser, OpPrinter
from polyir.ir.traits import AFFINE_SCOPE, ISOLATED, SYMBOL_TABLE
from polyir.ir.types import Type
from polyir.ir.verify import require, require_count, require_parts


def _parse_module(parser: OpParser, op: Op) -> list[Type]:
    if parser.sees("@"):
        op.set_attribute("sym_name", parser.attribute(False))
    parse_attributes_clause(parser, op)
    parser.add_region(op, [], [])
    return []


def _print_module(printer: OpPrinter, op: Op) -> None:
    name = op.attributes.get("sym_name")
    has_symbol = name is not None and name.text.startswith("@")
    if has_symbol:
        printer.write(f" {name}")
    printer.attributes(op, ("sym_name",) if has_symbol else (), " attributes")
    printer.write(" ")
    printer.region(op.regions[0])


def _verify_module(op: Op) -> None:
    require_parts(op, regions=1)
    require_count(op, len(op.operands) + len(op.results), 0, "value")
    require(op, len(op.regions[0].blocks) <= 1, "may have only one block")
    require(op, not any(block.arguments for block in op.blocks()), "takes no block arguments")
    verify_symbols_unique(op)


def verify_symbols_unique(table: Op) -> None:
    """Require that no block of a symbol table defines a name twice."""
    for block in table.blocks():
        seen: set[str] = set()
        for op in block.ops():
            name = symbol_name(op)
            if name and name in seen:
                raise InvalidOpError(op, f"defines '@{name}' a second time")
            seen.add(name)


MODULE: Final = OpDefinition(
    "builtin.module",
    ISOLATED | AFFINE_SCOPE | SYMBOL_TABLE,
    parse=_parse_module,
    print=_print_module,
    verify=_verify_module,
    old_names=("module",),
    attribute_names=("sym_name", "sym_visibility"),
)

DEFINITIONS: Final[list[OpDefinition]] = [MODULE]
