"""Short clauses that the hand-written parsers and verifiers of many ops share."""

from __future__ import annotations

from typing import Final

from polyir.ir.attributes import Attribute
from polyir.ir.core import Op
from polyir.ir.errors import InvalidOpError
from polyir.ir.symbols import VISIBILITIES
from polyir.ir.syntax import OpParser
from polyir.ir.types import FUNCTION, I1, Type
from polyir.ir.verify import require, require_count, require_parts, require_type

SEGMENT_SIZES: Final = ("operandSegmentSizes", "operand_segment_sizes")


def parse_symbol(parser: OpParser, op: Op, name: str, example: str = "@main") -> None:
    """Read `@symbol` into the attribute `name`."""
    if not parser.sees("@"):
        raise parser.expected(f"a symbol, such as '{example}'")
    op.set_attribute(name, parser.attribute(False))


def parse_visible_symbol(parser: OpParser, op: Op, name: str) -> None:
    """Read `private @symbol`, whose visibility is optional, into the attribute `name`."""
    if parser.peek_word() in VISIBILITIES:
        visibility = parser.word()
        op.set_attribute("sym_visibility", Attribute(visibility, visibility))
    parse_symbol(parser, op, name)


def parse_attributes_clause(parser: OpParser, op: Op) -> None:
    """Read `attributes {...}`, if it is there."""
    if parser.accept_word("attributes"):
        op.attributes = op.attributes | parser.dictionary()


def parse_trailing_type(parser: OpParser, op: Op) -> Type:
    """Read `{attributes} : type`, whose attributes are optional, and return the type."""
    parser.add_attributes(op)
    parser.expect(":")
    return parser.read_type()


def parse_signature(parser: OpParser) -> Type:
    """Read `: (i32) -> i32`, and return the function type."""
    parser.expect(":")
    start, signature = parser.position, parser.read_type()
    if signature.kind != FUNCTION:
        raise parser.error("expected a function type, such as '(i32) -> i32'", start)
    return signature


def require_segments(op: Op, sizes: list[int], names: tuple[str, ...] = SEGMENT_SIZES) -> None:
    """Require that an op which says how its operands are grouped, groups them as we do."""
    for name in names:
        given = op.attributes[name].integers() if name in op.attributes else None
        if given is not None and given != sizes:
            raise InvalidOpError(op, f"has its operands in groups of {given}, but needs {sizes}")


def require_arity(op: Op, operands: int, results: int) -> None:
    """Require exactly so many operands and results, and no region or successor."""
    require_parts(op)
    require_count(op, len(op.operands), operands, "operand")
    require_count(op, len(op.results), results, "result")


def require_condition(op: Op, successors: int = 0) -> None:
    """Require a first operand of type i1, so many successors, and no region."""
    require_parts(op, successors=successors)
    require_count(op, len(op.results), 0, "result")
    require(op, bool(op.operands), "needs a condition")
    require_type(op, op.operands[0], I1)
