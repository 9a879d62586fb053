"""Syntax for maps and their operands: `[%i + 1, symbol(%n)]`, `#map(%i)[%n]`, `[0, %i]`."""

from __future__ import annotations

import re
from typing import Final

from polyir.affine.expr import Expr, constant
from polyir.affine.notation.mlir import ExprReader, positional, write_expr
from polyir.ir.attributes import (
    RUNTIME,
    AffineAttribute,
    Attribute,
    affine_map,
    identity_map,
    integer_array,
)
from polyir.ir.core import Application, Op, Value
from polyir.ir.syntax import Name, OpParser, OpPrinter, count, name_list
from polyir.ir.types import INDEX

_PLAIN_NAMES: Final = re.compile(r"\[(?:%\w++(?:, |(?=\])))*+\]")


class InlineReader(ExprReader):
    """Reads expressions over values. Each mention of a value is an input of its own."""

    def __init__(self, parser: OpParser) -> None:
        super().__init__(parser, True)
        self._parser = parser
        self._dim_names: list[Name] = []
        self._symbol_names: list[Name] = []

    def name(self) -> Expr:
        """Read `%i` or `symbol(%n)`, and return a new dimension or symbol for it."""
        parser = self._parser
        if parser.accept_word("symbol"):
            parser.expect("(")
            self._symbol_names.append(parser.name())
            parser.expect(")")
            return positional("s", len(self._symbol_names) - 1)
        self._dim_names.append(parser.name())
        return positional("d", len(self._dim_names) - 1)

    def finish(self, results: list[Expr], names: list[Name]) -> AffineAttribute:
        """Return the map of `results`, and append its operands to `names`."""
        names += self._dim_names + self._symbol_names
        made = affine_map(len(self._dim_names), len(self._symbol_names), results)
        made.distributed = self.distributed
        return made


def parse_subscript(parser: OpParser, names: list[Name]) -> AffineAttribute:
    """Read `[%i + 1, %j]`, append its operands to `names`, and return its map."""
    if parser.peek(_PLAIN_NAMES):
        indices = parser.names_in("[", "]")
        names += indices
        return identity_map(len(indices))
    parser.expect("[")
    reader = InlineReader(parser)
    return reader.finish(reader.expressions("]"), names)


def inline_texts(application: Application) -> list[str]:
    """Return each result of a map, written over the names of its operands.

    MLIR's parser gives a value the role of its first mention, so a symbol is one throughout.
    """
    attribute, operands = application.attribute, application.operands
    symbols = operands[attribute.dim_count :]
    names: dict[str, str] = {}
    for index, value in enumerate(operands):
        names[attribute.names[index]] = f"symbol({value.name})" if value in symbols else value.name
    return [write_expr(result, names) for result in attribute.results]


def write_subscript(application: Application) -> str:
    """Return `%i + 1, %j`, without the brackets."""
    return ", ".join(inline_texts(application))


def parse_application(parser: OpParser, op: Op, is_set: bool) -> AffineAttribute:
    """Read `#map(%i)[%n]`, and append the operands to the op's."""
    attribute = parser.affine_attribute(is_set)
    start = parser.position
    dims = parser.names_in("(", ")")
    symbols = parser.names_in("[", "]") if parser.sees("[") else []
    symbol_count = len(attribute.names) - attribute.dim_count
    if len(dims) != attribute.dim_count or len(symbols) != symbol_count:
        wanted = f"{count(attribute.dim_count, 'dimension')} and {count(symbol_count, 'symbol')}"
        given = f"{count(len(dims), 'dimension')} and {count(len(symbols), 'symbol')}"
        message = f"the {'set' if is_set else 'map'} takes {wanted}, but is given {given}"
        raise parser.error(f"wrong number of operands: {message}", start)
    for name in dims + symbols:
        parser.add_operand(op, name, INDEX)
    return attribute


def write_application(printer: OpPrinter, application: Application) -> str:
    """Return `#map(%i)[%n]`."""
    attribute, operands = application.attribute, application.operands
    dims, symbols = operands[: attribute.dim_count], operands[attribute.dim_count :]
    text = f"{printer.spelling(attribute)}({name_list(dims)})"
    return f"{text}[{name_list(symbols)}]" if symbols else text


def parse_mixed_list(parser: OpParser, names: list[Name], brackets: str = "[]") -> Attribute:
    """Read `[0, %i]`, append its operands to `names`, and return it with RUNTIME for each."""
    entries: list[int] = []
    parser.expect(brackets[0])
    while parser.more(brackets[1], not entries):
        if parser.sees("%"):
            names.append(parser.name())
            entries.append(RUNTIME)
        else:
            entries.append(parser.index())
    return integer_array(entries)


def print_mixed_list(entries: list[int], operands: tuple[Value, ...], brackets: str = "[]") -> str:
    """Return `[0, %i]`."""
    given = iter(operands)
    texts = [next(given).name if n == RUNTIME else str(n) for n in entries]
    return brackets[0] + ", ".join(texts) + brackets[1]


def mixed_exprs(entries: list[int], mark: int = RUNTIME, first: int = 0) -> list[Expr]:
    """Return the entries, with symbols from number `first` on for those that equal `mark`."""
    return [
        positional("s", first + entries[:place].count(mark)) if entry == mark else constant(entry)
        for place, entry in enumerate(entries)
    ]


def plain_axis(result: Expr) -> int | None:
    """Return the number of the dimension that a map's result is, or None if it is anything else."""
    if result.constant or result.coefficients != (1,) or result.depth():
        return None
    key = result.atoms[0].key
    return int(key[1:]) if key[0] == "d" else None


def mixed_codes(op: Op, names: tuple[str, ...], operands: list[str]) -> list[list[str]]:
    """Return the entries of the named lists as code, given the code of the operands."""
    given = iter(operands)
    lists = [op.attributes[name].integers() or [] for name in names]
    return [[next(given) if n == RUNTIME else str(n) for n in entries] for entries in lists]
